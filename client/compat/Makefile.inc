# The stand-ins are links to one program, which is installed beside gpuinfod so that it can run that.
compatdir = $(pkglibexecdir)/compat
COMPAT_NAMES = amdgpu-arch offload-arch rocm_agent_enumerator rocminfo

bin_PROGRAMS += gpuinfo-compat
gpuinfo_compat_SOURCES = \
	client/compat/agents.c client/compat/agents.h \
	client/compat/enumerator.c \
	client/compat/main.c \
	client/compat/offload-arch.c \
	client/compat/rocminfo.c \
	client/compat/rocminfo-lines.c client/compat/rocminfo-lines.h \
	client/compat/rocminfo-text.c client/compat/rocminfo-text.h \
	client/compat/targets.c client/compat/targets.h \
	client/compat/tools.h
COMPAT_CPPFLAGS = -DCOMPATDIR='"$(compatdir)"'
gpuinfo_compat_CPPFLAGS = $(AM_CPPFLAGS) $(COMPAT_CPPFLAGS)
gpuinfo_compat_LDADD = $(CLI_LIBS)
dist_man_MANS += man/gpuinfo-compat.7

noinst_SCRIPTS = $(addprefix compat/,$(COMPAT_NAMES))
CLEANFILES += $(noinst_SCRIPTS)
$(noinst_SCRIPTS): | gpuinfo-compat
	$(AM_V_GEN)$(MKDIR_P) $(@D) && ln -sf ../gpuinfo-compat $@

install-exec-hook:
	$(MKDIR_P) '$(DESTDIR)$(compatdir)'
	for name in $(COMPAT_NAMES); do \
		ln -sfr '$(DESTDIR)$(bindir)/gpuinfo-compat' '$(DESTDIR)$(compatdir)'/$$name || exit; \
	done

uninstall-hook:
	rm -f $(addprefix '$(DESTDIR)$(compatdir)'/,$(COMPAT_NAMES))
