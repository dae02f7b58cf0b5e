gpuinfo_cli_SOURCES += client/cli/export/export.c
EXPORT_LIBS =
