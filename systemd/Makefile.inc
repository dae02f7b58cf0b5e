SERVICES = systemd/gpuinfod.service systemd/gpuinfo-exporter.service

systemdsystemunit_DATA = $(SERVICES)
dist_systemdsystemunit_DATA = systemd/gpuinfod.socket systemd/gpuinfo-exporter.socket
dist_sysusers_DATA = systemd/gpuinfod.conf
dist_udevrules_DATA = systemd/90-gpuinfod.rules
dist_bashcompletion_DATA = contrib/bash-completion/gpuinfo-cli

$(SERVICES): %: %.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && sed 's|@bindir[@]|$(bindir)|' $< >$@

CLEANFILES += $(SERVICES)
EXTRA_DIST += $(SERVICES:=.in)

# Not the whole of debian/, where a package build leaves its own files.
EXTRA_DIST += $(addprefix debian/,changelog control copyright not-installed rules) \
	debian/source/format debian/source/lintian-overrides \
	$(call find_in_source,$(addprefix debian/*.,default dirs docs install links postrm symbols))
EXTRA_DIST += tests/boot/run
