ACLOCAL_AMFLAGS = -I m4
ARFLAGS = cr

AM_CPPFLAGS = -include config.h -I$(srcdir)/src -I$(builddir)/src -DPKGDATADIR='"$(pkgdatadir)"'
strict_cflags = -std=c11 $(WARN_CFLAGS)

# The product: everything but the simulator. Each folder adds its sources and libraries.
AM_CFLAGS = $(strict_cflags) $(SANITIZE_CFLAGS) $(product_cflags) -pthread
product_cflags = $(CORE_CFLAGS)
product_libs = libcyccnt.a $(CORE_LIBS)
noinst_LIBRARIES = libcyccnt.a
libcyccnt_a_SOURCES =

bin_PROGRAMS =
check_PROGRAMS =
check_DATA =
noinst_DATA =
dist_pkgdata_DATA =
dist_doc_DATA = README.md CHANGELOG.md CONTRIBUTING.md $(wildcard $(srcdir)/docs/*.md)
imagesdir = $(docdir)/images
dist_images_DATA = docs/images/report.png docs/images/top.png
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = quickstart .clang-format .clang-tidy tests/layers.sh tests/lint.sh tests/lint-scripts.awk tests/run.sh
EXTRA_DIST += tests/system tests/release tests/bench/run
EXTRA_DIST += $(addprefix debian/,changelog control copyright rules source/format source/options)
EXTRA_DIST += $(patsubst $(srcdir)/%,%,$(wildcard $(addprefix $(srcdir)/debian/*.,install links lintian-overrides postrm)))
# By name, since the whole folder would take its built files along.
EXTRA_DIST += $(patsubst $(srcdir)/%,%,$(wildcard $(addprefix $(srcdir)/tests/bench/*.,sh bash supp)))

include src/base/local.mk
include src/probe/local.mk
include src/target/local.mk
include src/image/local.mk
include src/trace/local.mk
include src/result/local.mk
include src/firmware/local.mk
include src/job/local.mk
include src/measure/local.mk
include src/selftest/local.mk
include src/ascend/local.mk
include src/report/local.mk
include src/cli/local.mk
include src/daemon/local.mk
include src/sim/local.mk
include data/local.mk
include demo/local.mk
include man/local.mk
include gdb-scripts/local.mk
include openocd-scripts/local.mk
include tests/firmware/local.mk
include tests/fuzz/local.mk
include tests/recordings/local.mk
include tests/twin/local.mk
include tests/unit/local.mk

# Everything that the system tests and the benchmarks run.
test-programs: all
	$(MAKE) $(AM_MAKEFLAGS) $(check_PROGRAMS) $(check_DATA)

# BENCH=NAME runs tests/bench/NAME.sh alone.
bench: test-programs
	CYC_BUILD=. $(srcdir)/tests/bench/run $(BENCH)

# The flags with which tests/lint.sh parses a source.
lint-flags:
	@printf '%s\n' $(DEFS) $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) -std=c11 $(product_cflags) $(SIM_CFLAGS) $(CHECK_CFLAGS)

# The objects in which tests/layers.sh looks for circles.
lint-objects: $(libcyccnt_a_OBJECTS) $(cyccnt_OBJECTS) $(cyccntd_OBJECTS) $(cyccnt_sim_OBJECTS)
	@printf '%s\n' $^

.PHONY: test-programs bench lint-flags lint-objects
