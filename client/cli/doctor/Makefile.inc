gpuinfo_cli_SOURCES += \
	client/cli/doctor/doctor.c \
	client/cli/doctor/finding.c client/cli/doctor/finding.h \
	client/cli/doctor/host-settings.c client/cli/doctor/host-settings.h \
	client/cli/doctor/redact.c client/cli/doctor/redact.h \
	client/cli/doctor/situation.c client/cli/doctor/situation.h \
	client/cli/doctor/steps.h \
	client/cli/doctor/step/devices.c \
	client/cli/doctor/step/environment.c \
	client/cli/doctor/step/groups.c \
	client/cli/doctor/step/hardware.c \
	client/cli/doctor/step/health.c \
	client/cli/doctor/step/program.c \
	client/cli/doctor/step/runtime.c
dist_man_MANS += man/gpuinfo-doctor.1
