# Installing, the Debian package and the source tarball.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
# Flux does not look here unless it is told to, so installing changes no instance's scheduler.
FLUXDIR ?= $(PREFIX)/lib/jsl
DATADIR ?= $(PREFIX)/share
DOCDIR ?= $(DATADIR)/doc/jsl
MANDIR ?= $(DATADIR)/man
ZSHDIR ?= $(DATADIR)/zsh/site-functions
LDCONFIG ?= /sbin/ldconfig

VERSION = $(shell sed -n 's/^.define JSL_VERSION "\(.*\)"/\1/p' runtime/util/version.h)
# Raised only by a change that breaks programs already linked.
SONAME := libjslmatch.so.1
FORMATS_SONAME := libjslformats.so.1
INSTALLED_LIBRARIES := jslmatch jslformats
last_commit = $(if $(wildcard .git),$(shell git log -1 --format='$(1)'))
SOURCE_DATE_EPOCH ?= $(or $(call last_commit,%ct),$(shell date -r Makefile +%s))
MAINTAINER ?= $(call last_commit,%an <%ae>)
.PHONY: version installable install uninstall deb need-deb dist

version:
	@echo $(VERSION)

installable: all $(BUILD)/$(SONAME) $(BUILD)/$(FORMATS_SONAME)

# Internal functions also start with jslm_, so the public ones are listed by name.
$(BUILD)/lib%.map: runtime/include/%.h
	@mkdir -p $(@D)
	{ echo '{ global:'; sed -nE '/^typedef/d; s/^([a-z].*[ *])?(jsl[mf]_\w+)\(.*/\2;/p' $<; echo 'local: *; };'; } > $@

$(BUILD)/$(SONAME): $(BUILD)/libjslmatch.map $(call objects,$(MATCH_SOURCES:%=pic/%))
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME),--version-script,$<,-z,defs \
		-o $@ $(filter %.o,$^)

# It has its own copy of what it uses of runtime/util, which libjslmatch does not export.
$(BUILD)/$(FORMATS_SONAME): $(BUILD)/libjslformats.map $(BUILD)/$(SONAME) \
		$(call objects,$(addprefix pic/,$(READER_SOURCES) $(wildcard runtime/util/*.c)))
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(@F),--version-script,$<,-z,defs,--gc-sections \
		-o $@ $(filter %.o,$^) $(BUILD)/$(SONAME) -lm

# A folder comes before the one that holds it, since they are removed in this order.
DOC_FOLDERS := $(addprefix docs/,guide reference systems internals examples/reads examples) docs

# $(call each_copied,ACTION) calls ACTION with a mode, files, and the folder they go to.
define each_copied
$(call $(1),644,$(INSTALLED_LIBRARIES:%=$(BUILD)/lib%.a) $(BUILD)/$(SONAME) $(BUILD)/$(FORMATS_SONAME),$(LIBDIR))
$(call $(1),644,$(INSTALLED_LIBRARIES:%=runtime/include/%.h),$(INCLUDEDIR))
$(call each_of_program,$(1))
endef
define each_of_program
$(call $(1),755,$(BUILD)/jsl,$(BINDIR))
$(call $(1),644,$(BUILD)/sched-jsl.so,$(FLUXDIR))
$(call $(1),644,compiler/cli/completion/jsl.bash,$(DATADIR)/bash-completion/completions)
$(call $(1),644,compiler/cli/completion/_jsl,$(ZSHDIR))
$(foreach editor,vim/vimfiles nvim/site,$(foreach kind,$(notdir $(wildcard grammar/editors/vim/*)), \
	$(call $(1),644,grammar/editors/vim/$(kind)/jsl.vim,$(DATADIR)/$(editor)/$(kind)) &&)) true
$(call $(1),644,grammar/editors/jsl.tmLanguage.json,$(DATADIR)/jsl)
$(call $(1),644,README.md,$(DOCDIR))
$(call $(1),644,$(INSTALLED_LIBRARIES:%=runtime/include/%.h),$(DOCDIR)/runtime/include)
$(foreach folder,$(DOC_FOLDERS),$(call $(1),644,$(wildcard $(folder)/*.*),$(DOCDIR)/$(folder)) &&) true
endef
put = install -D -m $(1) -t '$(DESTDIR)$(3)' $(2)
take = $(RM) $(foreach file,$(notdir $(2)),'$(DESTDIR)$(3)/$(file)')
installed_link = '$(DESTDIR)$(LIBDIR)/lib$(1).so'
installed_pc = '$(DESTDIR)$(LIBDIR)/pkgconfig/$(1).pc'
define introduce_library
ln -sf $(2) $(installed_link)
install -D -m 644 /dev/null $(installed_pc)
{ printf '%s\n' 'prefix=$(PREFIX)' 'libdir=$(LIBDIR)' 'includedir=$(INCLUDEDIR)' '' | sed 's/ /\\ /g'; \
	sed 's/@VERSION@/$(VERSION)/' runtime/include/$(1).pc.in; } > $(installed_pc)
endef
INSTALLED_MAN = '$(DESTDIR)$(MANDIR)/man1/jsl.1'
define write_man
install -D -m 644 /dev/null $(INSTALLED_MAN)
sh docs/man/page.sh $(BUILD)/jsl "$$(date -ud @$(SOURCE_DATE_EPOCH) +%F)" '$(1)' > $(INSTALLED_MAN)
endef
INSTALLED_MODPROBE = '$(DESTDIR)$(FLUXDIR)/modprobe.d/jsl.toml'
CHECK_FOLDERS = $(foreach name,BINDIR LIBDIR FLUXDIR INCLUDEDIR DATADIR,$(if $(filter /%,$(firstword $($(name)))),, \
	$(error $(name) is `$($(name))`; give PREFIX and the other folders as absolute paths)))
REFRESH_LOADER = $(if $(DESTDIR),,if [ "$$(id -u)" = 0 ]; then $(LDCONFIG); fi)

# Earlier releases put every page of the manual in docs/ itself.
REMOVE_UNGROUPED_PAGES = $(call take,,$(wildcard docs/*/*.md),$(DOCDIR)/docs)

# The files that name folders are written in place, so `sudo make install` leaves nothing in the build.
install: installable
	$(CHECK_FOLDERS)
	$(REMOVE_UNGROUPED_PAGES)
	$(call each_copied,put)
	$(call introduce_library,jslmatch,$(SONAME))
	$(call introduce_library,jslformats,$(FORMATS_SONAME))
	install -D -m 644 /dev/null $(INSTALLED_MODPROBE)
	$(call write_modprobe,$(FLUXDIR)/sched-jsl.so) > $(INSTALLED_MODPROBE)
	$(call write_man,$(DOCDIR))
	$(REFRESH_LOADER)

uninstall:
	$(CHECK_FOLDERS)
	$(REMOVE_UNGROUPED_PAGES)
	$(call each_copied,take)
	$(RM) $(foreach name,$(INSTALLED_LIBRARIES),$(call installed_link,$(name)) $(call installed_pc,$(name))) $(INSTALLED_MAN)
	$(RM) $(INSTALLED_MODPROBE)
	for folder in $(addprefix '$(DOCDIR)'/,$(DOC_FOLDERS) runtime/include runtime) '$(DOCDIR)' '$(DATADIR)/jsl' \
			'$(FLUXDIR)/modprobe.d' '$(FLUXDIR)'; do \
		[ ! -d '$(DESTDIR)'"$$folder" ] || rmdir --ignore-fail-on-non-empty '$(DESTDIR)'"$$folder"; done
	$(REFRESH_LOADER)

need-deb:
	@$(PACKAGES) install deb

deb: installable | need-deb
	$(if $(MAINTAINER),,$(error there is no commit to take a maintainer from; give MAINTAINER='Name <address>'))
	$(RM) -r $(BUILD)/deb
	umask 022 && $(MAKE) install DESTDIR=$(BUILD)/deb/debian/jsl PREFIX=/usr \
		LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH) ZSHDIR=/usr/share/zsh/vendor-completions
	SOURCE_DATE_EPOCH=$(SOURCE_DATE_EPOCH) sh .ci/deb $(BUILD)/deb $(VERSION) "$(MAINTAINER)" \
		$(BUILD)/jsl_$(VERSION)_$$(dpkg --print-architecture).deb

PACK = tar --sort=name --format=gnu --mtime=@$(SOURCE_DATE_EPOCH) --owner=0 --group=0 --numeric-owner \
	--mode=u=rwX,go=rX -I 'gzip -9n' -cf

# The files that git tracks, and the parser and lexer with the sums of what they were made from.
dist: DIST = jsl-$(VERSION)
dist: $(BUILD)/grammar/parser.c $(BUILD)/grammar/lexer.c
	$(if $(wildcard .git),,$(error `make dist` packs the files that git tracks, so it needs a clone))
	$(RM) -r $(BUILD)/dist && mkdir -p $(BUILD)/dist/$(DIST)/grammar/generated
	git ls-files -z | xargs -0 cp -P --parents -t $(BUILD)/dist/$(DIST)
	cp $^ $(BUILD)/grammar/parser.h $(BUILD)/dist/$(DIST)/grammar/generated
	sha256sum grammar/parser.y grammar/lexer.l > $(BUILD)/dist/$(DIST)/grammar/generated/sources.sha256
	$(PACK) $(BUILD)/$(DIST).tar.gz -C $(BUILD)/dist $(DIST)
	$(RM) -r $(BUILD)/dist
