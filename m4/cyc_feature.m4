# CYC_SUMMARY(WHAT, STATE): one line of the summary that configure prints last.
AC_DEFUN([CYC_SUMMARY], [cyc_summary="$cyc_summary
$(printf '  %-36s %s' "$1" "$2")"])

# CYC_FEATURE(OPTION, NAME, PKG-CONFIG-MODULES, WHAT): a part that is built when its libraries are there.
# Gives --disable-OPTION, NAME_CFLAGS, NAME_LIBS, the conditional NAME and the macro HAVE_NAME (0 or 1).
AC_DEFUN([CYC_FEATURE], [
	AC_ARG_ENABLE([$1], [AS_HELP_STRING([--disable-$1], [leave out $4])],
		[cyc_wanted=$enableval], [cyc_wanted=auto])
	cyc_have=0
	cyc_state="no (--disable-$1)"
	AS_IF([test "x$cyc_wanted" != xno], [
		PKG_CHECK_MODULES([$2], [$3], [cyc_have=1 cyc_state=yes], [cyc_state="no (needs $3)"])])
	AS_IF([test "x$cyc_wanted$cyc_have" = xyes0], [AC_MSG_ERROR([--enable-$1 needs $3])])
	$2_CFLAGS=$(echo " $$2_CFLAGS" | sed 's/ -I/ -isystem /g')
	AC_DEFINE_UNQUOTED([HAVE_$2], [$cyc_have], [1 if the build has $4.])
	AM_CONDITIONAL([$2], [test $cyc_have = 1])
	CYC_SUMMARY([$4], [$cyc_state])
])
