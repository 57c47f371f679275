# The pages are made from the programs' --help, so a cross build, which cannot run them, has none.
pages = man/cyccnt.1
if DAEMON
pages += man/cyccntd.8 man/cyccntd.conf.5
endif
if SIM
pages += man/cyccnt-sim.1
if FIRMWARE
pages += man/cyccnt-demo.1
endif
endif

if !CROSS
nodist_man_MANS = $(pages)
endif
CLEANFILES += $(pages)
page_tools = man/make-page.sh man/roff.awk man/help.awk man/markdown.awk
EXTRA_DIST += $(page_tools) man/cyccnt.1.in man/cyccnt-sim.1.in man/cyccnt-demo.1.in
EXTRA_DIST += man/cyccntd.8.in man/cyccntd.conf.5.in

man/cyccnt.1: cyccnt$(EXEEXT)
man/cyccnt-sim.1: cyccnt-sim$(EXEEXT)
man/cyccnt-demo.1: cyccnt-demo
man/cyccntd.8: cyccntd$(EXEEXT)
man/cyccntd.conf.5: docs/daemon.md data/cyccntd.conf

# LeakSanitizer cannot run under a tracer, which some build systems are.
$(pages): man/%: man/%.in $(page_tools) Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	sed -e 's|@version[@]|$(PACKAGE_STRING)|' -e 's|@docdir[@]|$(docdir)|' -e 's|@pkgdatadir[@]|$(pkgdatadir)|' \
		$(srcdir)/$@.in | ASAN_OPTIONS=detect_leaks=0 AWK='$(AWK)' $(srcdir)/man/make-page.sh >$@.tmp && mv $@.tmp $@
