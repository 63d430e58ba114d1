#include "compiler/target/bundle.h"

void bundle_add(Bundle *bundle, const char *name, BundleFileKind kind, Text *contents)
{
    size_t size = contents->length;
    PUSH(bundle->arena, bundle->files,
         (BundleFile){arena_strdup(bundle->arena, name), text_finish(contents, bundle->arena), size, kind});
}

void bundle_add_string(Bundle *bundle, const char *name, BundleFileKind kind, const char *contents)
{
    Text text = {0};
    text_add(&text, contents);
    bundle_add(bundle, name, kind, &text);
}

void bundle_add_json(Bundle *bundle, const char *name, const json_t *document)
{
    Text text = {0};
    text_add_json(&text, document, JSON_INDENTED);
    text_add_char(&text, '\n');
    bundle_add(bundle, name, BUNDLE_DOCUMENT, &text);
}
