# The tarball for a cluster, whose jsl and Flux module need only glibc.

PORTABLE_GLIBC := 2.28
PORTABLE := $(abspath $(BUILD))/portable
PORTABLE_NAME = jsl-$(VERSION)-linux-$(shell uname -m)
KIT := $(PORTABLE)/kit
.PHONY: portable portable-tree need-portable

need-portable:
	$(if $(wildcard /etc/debian_version),,$(error `make portable` links Debian's jansson and libcsv, so it needs Debian. \
		Elsewhere, see "Building without root" in docs/guide/install.md))
	@$(PACKAGES) install build $(if $(SHIPPED_PARSER),,grammar) portable

# What was compiled with an earlier kit goes with it.
$(KIT)/ready: .ci/portable-kit .make/portable/jansson_stdin.c | need-portable
	$(RM) -r $(PORTABLE)
	sh .ci/portable-kit $(KIT) $(PORTABLE_GLIBC)
	@touch $@

# libcsv is under the LGPL, so its source and ours go along, with which jsl can be linked again.
portable: TREE = $(PORTABLE)/$(PORTABLE_NAME)
portable: $(KIT)/ready dist
	$(RM) -r $(TREE)
	$(MAKE) portable-tree BUILD=$(PORTABLE) PREFIX=$(TREE) DESTDIR= CC=$(KIT)/cc CFLAGS='$(CFLAGS) -g0' \
		LIBRARY_CFLAGS='-isystem $(KIT)/include' LIBS='$(KIT)/lib/*.a -Wl,--as-needed $(GLIBC_LIBS)' LDFLAGS=-s
	sh .ci/needs-only-glibc $(PORTABLE_GLIBC) $(TREE)/bin/jsl $(TREE)/lib/jsl/sched-jsl.so
	cp -r $(KIT)/licenses $(KIT)/source .make/portable/NOTICE $(TREE)/share/doc/jsl
	cp $(BUILD)/jsl-$(VERSION).tar.gz $(TREE)/share/doc/jsl/source
	$(PACK) $(BUILD)/$(PORTABLE_NAME).tar.gz -C $(PORTABLE) $(PORTABLE_NAME)

# No file names a folder. Flux looks the module up by its name, in the folder that find_module.py adds.
portable-tree: $(BUILD)/jsl $(BUILD)/sched-jsl.so
	$(call each_of_program,put)
	$(call write_man,PREFIX/share/doc/jsl)
	install -D -m 644 /dev/null $(INSTALLED_MODPROBE)
	$(call write_modprobe,sched-jsl) > $(INSTALLED_MODPROBE)
	install -D -m 644 .make/portable/find_module.py '$(FLUXDIR)/rc1.d/jsl.py'
