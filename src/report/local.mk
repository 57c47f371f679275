libcyccnt_a_SOURCES += src/report/budget.c src/report/budget.h
libcyccnt_a_SOURCES += src/report/budget_judge.c
libcyccnt_a_SOURCES += src/report/cores.c src/report/cores.h
libcyccnt_a_SOURCES += src/report/histogram.c src/report/histogram.h
libcyccnt_a_SOURCES += src/report/json.c
libcyccnt_a_SOURCES += src/report/json_writer.c src/report/json_writer.h
libcyccnt_a_SOURCES += src/report/lookup.c src/report/lookup.h
libcyccnt_a_SOURCES += src/report/page.c src/report/page.h
libcyccnt_a_SOURCES += src/report/phrases.c src/report/phrases.h
libcyccnt_a_SOURCES += src/report/report.c src/report/report.h
libcyccnt_a_SOURCES += src/report/rows.c src/report/rows.h
libcyccnt_a_SOURCES += src/report/text.c src/report/text.h
libcyccnt_a_SOURCES += src/report/text_cores.c
libcyccnt_a_SOURCES += src/report/text_profile.c
libcyccnt_a_SOURCES += src/report/text_timing.c
libcyccnt_a_SOURCES += src/report/tree.h

# pprof's messages. The generated code is not ours to lint, hence -isystem.
product_cflags += -isystem $(builddir)/generated
nodist_libcyccnt_a_SOURCES = generated/pprof.pb-c.c generated/pprof.pb-c.h
BUILT_SOURCES += generated/pprof.pb-c.c generated/pprof.pb-c.h
CLEANFILES += generated/pprof.pb-c.c generated/pprof.pb-c.h
EXTRA_DIST += src/report/pprof.proto

generated/pprof.pb-c.c: src/report/pprof.proto
	$(AM_V_GEN)$(MKDIR_P) generated && \
		$(PROTOC_C) --proto_path=$(srcdir)/src/report --c_out=generated $(srcdir)/src/report/pprof.proto
generated/pprof.pb-c.h: generated/pprof.pb-c.c
src/report/pprof.$(OBJEXT): generated/pprof.pb-c.h
libcyccnt_a_SOURCES += src/report/bencher.c
libcyccnt_a_SOURCES += src/report/csv.c
libcyccnt_a_SOURCES += src/report/diff.c src/report/diff.h
libcyccnt_a_SOURCES += src/report/diff_load.c
libcyccnt_a_SOURCES += src/report/diff_write.c
libcyccnt_a_SOURCES += src/report/folded.c
libcyccnt_a_SOURCES += src/report/gmon.c
libcyccnt_a_SOURCES += src/report/junit.c
libcyccnt_a_SOURCES += src/report/perfetto.c
libcyccnt_a_SOURCES += src/report/pprof.c
libcyccnt_a_SOURCES += src/report/text_listing.c
libcyccnt_a_SOURCES += src/report/tree.c

# The pages. Each file of web/ becomes a list of bytes, which html_page.c includes.
libcyccnt_a_SOURCES += src/report/html.c src/report/html.h src/report/html_charts.c src/report/html_page.c
libcyccnt_a_SOURCES += src/report/html_profile.c src/report/quotes.c src/report/quotes.h
libcyccnt_a_SOURCES += src/report/status_page.c src/report/status_page.h
web_files = style.css basics.js charts.js tables.js profile.js report.js status.js
web_lists = $(web_files:%=src/report/web/%.inc)
EXTRA_DIST += $(web_files:%=src/report/web/%)
BUILT_SOURCES += $(web_lists)
CLEANFILES += $(web_lists)

src/report/web/%.inc: src/report/web/%
	$(AM_V_GEN)$(MKDIR_P) $(@D) && od -An -v -tu1 $< >$@.tmp && sed 's/[0-9][0-9]*/&,/g' $@.tmp >$@ && rm $@.tmp
src/report/html_page.$(OBJEXT): $(web_lists)
