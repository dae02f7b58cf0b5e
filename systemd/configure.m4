dnl GPUINFO_DIRECTORY(NAME, DEFAULT, WHAT GOES THERE)
dnl The defaults stay under the prefix. systemd, udev and bash all look in /usr and /usr/local.
AC_DEFUN([GPUINFO_DIRECTORY],
	[AC_ARG_WITH([$1], [AS_HELP_STRING([--with-$1=DIR], [where to install $3])],
		[AS_CASE([$withval], [yes|no], [AC_MSG_ERROR([--with-$1 needs a directory])])],
		[with_$1='$2'])
	AC_SUBST([$1], [$with_$1])])

GPUINFO_DIRECTORY([systemdsystemunitdir], [${prefix}/lib/systemd/system], [the systemd units])
GPUINFO_DIRECTORY([sysusersdir], [${prefix}/lib/sysusers.d], [the definition of the daemon user])
GPUINFO_DIRECTORY([udevrulesdir], [${prefix}/lib/udev/rules.d], [the udev rule])
GPUINFO_DIRECTORY([bashcompletiondir], [${datadir}/bash-completion/completions], [bash completion])
