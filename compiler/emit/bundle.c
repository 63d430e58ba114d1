#include "compiler/emit/bundle.h"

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

void text_add_shell_word(Text *text, const char *word)
{
    if (*word &&
        !word[strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./,:+@")]) {
        text_add(text, word);
        return;
    }
    text_add_char(text, '\'');
    for (; *word; word++) {
        if (*word == '\'')
            text_add(text, "'\\'");
        text_add_char(text, *word);
    }
    text_add_char(text, '\'');
}
