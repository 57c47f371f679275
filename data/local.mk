# systemd and udev look under /usr/local too.
udevrulesdir = $(prefix)/lib/udev/rules.d
systemdunitdir = $(prefix)/lib/systemd/system
sysusersdir = $(prefix)/lib/sysusers.d

dist_udevrules_DATA = data/60-cyccnt.rules
EXTRA_DIST += data/cyccntd.service.in data/sysusers/cyccnt.conf
EXTRA_DIST += data/cyccntd.conf data/prometheus.yml data/cyccnt-alerts.yml

if DAEMON
systemdunit_DATA = data/cyccntd.service
sysusers_DATA = data/sysusers/cyccnt.conf
dist_pkgdata_DATA += data/cyccntd.conf data/prometheus.yml data/cyccnt-alerts.yml
CLEANFILES += data/cyccntd.service
endif

data/cyccntd.service: data/cyccntd.service.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	sed -e 's|@bindir[@]|$(bindir)|' -e 's|@docdir[@]|$(docdir)|' $(srcdir)/data/cyccntd.service.in >$@

# bash-completion loads a file that is named as the command is.
bashcompletiondir = $(datadir)/bash-completion/completions
completions = data/completions/cyccnt
if DAEMON
completions += data/completions/cyccntd
endif
if SIM
completions += data/completions/cyccnt-sim
endif
bashcompletion_DATA = $(completions)
CLEANFILES += $(completions)
EXTRA_DIST += data/completion.bash

$(completions): data/completion.bash
	$(AM_V_GEN)$(MKDIR_P) $(@D) && cat $(srcdir)/data/completion.bash >$@
