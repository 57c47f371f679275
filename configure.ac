AC_PREREQ([2.69])
AC_INIT([cyccnt], [1.0.0])
AC_CONFIG_SRCDIR([src/base/error.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_AWK
AM_CONDITIONAL([CROSS], [test "x$cross_compiling" = xyes])
PKG_PROG_PKG_CONFIG

WARN_CFLAGS="-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wformat=2 -Wundef -Wvla -Wwrite-strings"
WARN_CFLAGS="$WARN_CFLAGS -Wstrict-prototypes -Wmissing-prototypes -Wold-style-definition -Wcast-qual"
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "x$enable_werror" = xyes], [WARN_CFLAGS="$WARN_CFLAGS -Werror"])
AC_SUBST([WARN_CFLAGS])

AC_ARG_ENABLE([sanitizers],
	[AS_HELP_STRING([--enable-sanitizers@<:@=LIST@:>@],
		[build the product, but not the simulator, with -fsanitize=LIST (address,undefined)])],
	[], [enable_sanitizers=no])
AS_IF([test "x$enable_sanitizers" = xyes], [enable_sanitizers=address,undefined])
AS_IF([test "x$enable_sanitizers" != xno],
	[SANITIZE_CFLAGS="-fsanitize=$enable_sanitizers -fno-sanitize-recover=all -fno-omit-frame-pointer"])
# As a shared library its interceptors would come after the simulator's preloaded ones, which bypass them.
AS_CASE([$enable_sanitizers], [*thread*], [LDFLAGS="$LDFLAGS -static-libtsan"])
AC_SUBST([SANITIZE_CFLAGS])

PKG_CHECK_MODULES([CORE], [libelf libdw jansson sqlite3 zlib capstone nettle libprotobuf-c])
CORE_CFLAGS=$(echo " $CORE_CFLAGS" | sed 's/ -I/ -isystem /g')
AC_SEARCH_LIBS([sqrt], [m])
AC_SEARCH_LIBS([dlopen], [dl])
AC_CHECK_PROG([PROTOC_C], [protoc-c], [protoc-c])
AS_IF([test -z "$PROTOC_C"], [AC_MSG_ERROR([protoc-c is missing; on Debian it is in protobuf-c-compiler])])
AC_CHECK_LIB([iberty], [cplus_demangle], [CORE_LIBS="$CORE_LIBS -liberty"], [AC_MSG_ERROR([libiberty is needed])])

CYC_FEATURE([cmsis-dap], [CMSIS_DAP], [libusb-1.0], [CMSIS-DAP v2 probes])
AS_IF([test "x$enable_cmsis_dap" = xno], [enable_hid=no])
CYC_FEATURE([hid], [HID], [hidapi-libusb >= 0.11 libusb-1.0], [CMSIS-DAP v1 probes])
CYC_FEATURE([jlink], [JLINK], [libjaylink >= 0.2 libusb-1.0], [J-Link probes])
AM_CONDITIONAL([USB], [test -z "$CMSIS_DAP_TRUE" || test -z "$JLINK_TRUE"])
CYC_FEATURE([daemon], [DAEMON], [libmicrohttpd >= 0.9.74], [the daemon, cyccntd])
CYC_FEATURE([remote], [REMOTE], [libcurl >= 7.66], [--remote, boards and lend])
CYC_FEATURE([curses], [CURSES], [ncursesw], [the full screen of cyccnt top])
CYC_FEATURE([sim], [SIM], [glib-2.0 umockdev-1.0 unicorn libelf libdw jansson], [the virtual board, cyccnt-sim])
CYC_FEATURE([unit-tests], [CHECK], [check], [the unit tests])

AC_CHECK_PROG([ARM_CC], [arm-none-eabi-gcc], [arm-none-eabi-gcc])
AC_ARG_VAR([ARM_CFLAGS], [more compiler flags for the demo firmware])
AM_CONDITIONAL([FIRMWARE], [test -n "$ARM_CC"])
AC_CHECK_PROG([CLANG], [clang], [clang])
AM_CONDITIONAL([CLANG], [test -n "$CLANG"])
AS_IF([test -n "$ARM_CC"],
	[CYC_SUMMARY([the demo firmware], [yes])],
	[CYC_SUMMARY([the demo firmware], [no (needs arm-none-eabi-gcc)])])
AS_IF([test "x$cross_compiling" = xyes], [CYC_SUMMARY([the man pages], [no (a cross build)])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AC_MSG_RESULT([
$PACKAGE_STRING will be built with:$cyc_summary
])
