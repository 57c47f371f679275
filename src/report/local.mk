libcyccnt_a_SOURCES += src/report/origins.c src/report/origins.h
libcyccnt_a_SOURCES += src/report/cores.c src/report/cores.h
libcyccnt_a_SOURCES += src/report/flame.c src/report/flame.h
libcyccnt_a_SOURCES += src/report/histogram.c src/report/histogram.h
libcyccnt_a_SOURCES += src/report/json.c
libcyccnt_a_SOURCES += src/report/json_writer.c src/report/json_writer.h
libcyccnt_a_SOURCES += src/report/lookup.c src/report/lookup.h
libcyccnt_a_SOURCES += src/report/masked.c src/report/masked.h
libcyccnt_a_SOURCES += src/report/page.c src/report/page.h
libcyccnt_a_SOURCES += src/report/phrases.c src/report/phrases.h
libcyccnt_a_SOURCES += src/report/report.c src/report/report.h
libcyccnt_a_SOURCES += src/report/rows.c src/report/rows.h
libcyccnt_a_SOURCES += src/report/tree/compare.c src/report/tree/compare.h
libcyccnt_a_SOURCES += src/report/tree/json.c src/report/tree/text.c src/report/tree/write.h
libcyccnt_a_SOURCES += src/report/variables.c src/report/variables.h
libcyccnt_a_SOURCES += src/report/export/bencher.c
libcyccnt_a_SOURCES += src/report/export/csv.c src/report/export/csv.h
libcyccnt_a_SOURCES += src/report/export/folded.c
libcyccnt_a_SOURCES += src/report/export/gmon.c
libcyccnt_a_SOURCES += src/report/export/junit.c
libcyccnt_a_SOURCES += src/report/export/perfetto.c
libcyccnt_a_SOURCES += src/report/export/pprof.c
libcyccnt_a_SOURCES += src/report/gate/budget.c src/report/gate/budget.h
libcyccnt_a_SOURCES += src/report/gate/budget_judge.c
libcyccnt_a_SOURCES += src/report/gate/diff.c src/report/gate/diff.h
libcyccnt_a_SOURCES += src/report/gate/diff_write.c
libcyccnt_a_SOURCES += src/report/gate/summary.c src/report/gate/summary.h
libcyccnt_a_SOURCES += src/report/gate/summary_file.c
libcyccnt_a_SOURCES += src/report/html/charts.c
libcyccnt_a_SOURCES += src/report/html/html.c src/report/html/html.h
libcyccnt_a_SOURCES += src/report/html/page.c
libcyccnt_a_SOURCES += src/report/html/profile.c
libcyccnt_a_SOURCES += src/report/html/quotes.c src/report/html/quotes.h
libcyccnt_a_SOURCES += src/report/html/status_page.c src/report/html/status_page.h
libcyccnt_a_SOURCES += src/report/text/cores.c
libcyccnt_a_SOURCES += src/report/text/listing.c
libcyccnt_a_SOURCES += src/report/text/profile.c
libcyccnt_a_SOURCES += src/report/text/text.c src/report/text/text.h
libcyccnt_a_SOURCES += src/report/text/timing.c

# pprof's messages. The generated code is not ours to lint, hence -isystem.
product_cflags += -isystem $(builddir)/generated
nodist_libcyccnt_a_SOURCES = generated/pprof.pb-c.c generated/pprof.pb-c.h
BUILT_SOURCES += generated/pprof.pb-c.c generated/pprof.pb-c.h
CLEANFILES += generated/pprof.pb-c.c generated/pprof.pb-c.h
EXTRA_DIST += src/report/export/pprof.proto

generated/pprof.pb-c.c: src/report/export/pprof.proto
	$(AM_V_GEN)$(MKDIR_P) generated && \
		$(PROTOC_C) --proto_path=$(srcdir)/src/report/export --c_out=generated $(srcdir)/src/report/export/pprof.proto
generated/pprof.pb-c.h: generated/pprof.pb-c.c
src/report/export/pprof.$(OBJEXT): generated/pprof.pb-c.h

# The pages. Each file of web/ becomes a list of bytes, which html/page.c includes.
web_files = style.css basics.js charts.js tables.js profile.js trees.js variables.js report.js status.js
web_lists = $(web_files:%=src/report/web/%.inc)
EXTRA_DIST += $(web_files:%=src/report/web/%)
BUILT_SOURCES += $(web_lists)
CLEANFILES += $(web_lists)

src/report/web/%.inc: src/report/web/%
	$(AM_V_GEN)$(MKDIR_P) $(@D) && od -An -v -tu1 $< >$@.tmp && sed 's/[0-9][0-9]*/&,/g' $@.tmp >$@ && rm $@.tmp
src/report/html/page.$(OBJEXT): $(web_lists)
libcyccnt_a_SOURCES += src/report/slowest.c src/report/slowest.h
