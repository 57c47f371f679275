# All but the HTTP server is in the library, where the unit tests reach it.
libcyccnt_a_SOURCES += src/daemon/limits.h src/daemon/address.c src/daemon/config.c src/daemon/config.h
libcyccnt_a_SOURCES += src/daemon/config_file.c src/daemon/config_keys.c src/daemon/config_print.c
libcyccnt_a_SOURCES += src/daemon/figures.c src/daemon/figures.h src/daemon/figures_json.c src/daemon/metrics.c
libcyccnt_a_SOURCES += src/daemon/firmware.c src/daemon/firmware.h src/daemon/history.c src/daemon/history.h
libcyccnt_a_SOURCES += src/daemon/budgets.c src/daemon/peer.c src/daemon/peer.h
libcyccnt_a_SOURCES += src/daemon/gauges.c src/daemon/gauges.h
libcyccnt_a_SOURCES += src/daemon/rhythm.c src/daemon/rhythm.h

if DAEMON
bin_PROGRAMS += cyccntd
endif

product_cflags += $(DAEMON_CFLAGS)
cyccntd_LDADD = $(product_libs) $(DAEMON_LIBS)
cyccntd_DEPENDENCIES = libcyccnt.a
cyccntd_SOURCES = src/daemon/main.c src/daemon/log.c src/daemon/log.h src/daemon/fleet.c src/daemon/fleet.h
cyccntd_SOURCES += src/daemon/board.c src/daemon/board.h src/daemon/tap.c src/daemon/ticket.c src/daemon/job_body.c
cyccntd_SOURCES += src/daemon/worker.c src/daemon/worker.h src/daemon/background.c src/daemon/turns.c src/daemon/serve.c
cyccntd_SOURCES += src/daemon/sampling.c src/daemon/worker_state.c
cyccntd_SOURCES += src/daemon/http/http.c src/daemon/http/http.h src/daemon/http/access.c src/daemon/http/reply.c src/daemon/http/range.c
cyccntd_SOURCES += src/daemon/http/route_state.c src/daemon/http/route_result.c src/daemon/http/route_ticket.c
