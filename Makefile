# make            build build/jsl and build/libjslmatch.a
# make test       run every test; SANITIZE=1 does so under ASan and UBSan
# make format     apply clang-format

PYTHON ?= /usr/bin/python3
CFLAGS ?= -O2 -g
BUILD ?= build$(if $(SANITIZE),/sanitize)

LIBRARIES := jansson yajl yaml-0.1
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wformat=2
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
PROJECT_CFLAGS = -std=c11 -D_GNU_SOURCE $(WARNINGS) -I. -Iruntime/include -I$(BUILD) \
	$(if $(SANITIZE),$(SANITIZERS))
LIBS = $(shell pkg-config --libs $(LIBRARIES)) -lm

MATCH_SOURCES := $(wildcard runtime/match/*.c)
FORMAT_SOURCES := $(wildcard runtime/formats/*.c)
CLI_SOURCES := $(wildcard compiler/cli/*.c)
COMPILER_SOURCES := $(filter-out $(CLI_SOURCES),$(wildcard compiler/*.c compiler/*/*.c))
UNIT_SOURCES := $(wildcard tests/unit/*/*.c)
STDLIB := $(sort $(wildcard stdlib/*.jsl stdlib/*/*.jsl))
GENERATED := $(if $(wildcard grammar/parser.y),$(BUILD)/grammar/parser.c $(BUILD)/grammar/lexer.c) \
	$(if $(STDLIB),$(BUILD)/stdlib.c)

objects = $(patsubst %.c,$(BUILD)/%.o,$(1))
CORE := $(call objects,$(COMPILER_SOURCES) $(FORMAT_SOURCES)) $(GENERATED:.c=.o) $(BUILD)/libjslmatch.a

.PHONY: all test test-unit test-e2e format clean
.DELETE_ON_ERROR:
.SUFFIXES:

all: $(BUILD)/jsl $(BUILD)/libjslmatch.a

$(BUILD)/jsl: $(call objects,$(CLI_SOURCES)) $(CORE)
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/libjslmatch.a: $(call objects,$(MATCH_SOURCES))
	@mkdir -p $(@D)
	$(RM) $@ && $(AR) rcs $@ $^

$(BUILD)/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(GENERATED:.c=.o): %.o: %.c | $(GENERATED)
	$(CC) $(PROJECT_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/grammar/parser.c: grammar/parser.y
	@mkdir -p $(@D)
	bison -Wall -Werror --header=$(@:.c=.h) -o $@ $<

$(BUILD)/grammar/lexer.c: grammar/lexer.l
	@mkdir -p $(@D)
	flex -o $@ $<

$(BUILD)/stdlib.c: stdlib/embed.sh $(STDLIB)
	@mkdir -p $(@D)
	sh $^ > $@

$(BUILD)/unit-tests: $(call objects,$(UNIT_SOURCES)) $(CORE)
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS) -lcriterion

test: test-unit test-e2e

test-unit: $(BUILD)/unit-tests
	$<

test-e2e: $(BUILD)/jsl
	JSL=$(abspath $<) $(PYTHON) -m pytest -q -p no:cacheprovider tests/e2e

format:
	clang-format -i $(shell find compiler runtime tests fuzz docs -name '*.[ch]' 2>/dev/null)

clean:
	$(RM) -r build

-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
