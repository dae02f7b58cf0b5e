bin_PROGRAMS += gpuinfo-top
gpuinfo_top_SOURCES = \
	client/top/canvas.c client/top/canvas.h \
	client/top/feed.c client/top/feed.h \
	client/top/graph.c client/top/graph.h \
	client/top/grid.c client/top/grid.h \
	client/top/history.c client/top/history.h \
	client/top/main.c \
	client/top/model.c client/top/model.h \
	client/top/pages.c client/top/pages.h \
	client/top/terminal.c client/top/terminal.h \
	client/top/panel/gpu-detail.c client/top/panel/gpu-detail.h \
	client/top/panel/gpu-table.c client/top/panel/gpu-table.h \
	client/top/panel/header.c client/top/panel/header.h \
	client/top/panel/problem-list.c client/top/panel/problem-list.h \
	client/top/panel/process-list.c client/top/panel/process-list.h
gpuinfo_top_CPPFLAGS = $(AM_CPPFLAGS) $(NCURSES_CFLAGS)
gpuinfo_top_LDADD = $(CLI_LIBS) $(NCURSES_LIBS) -lpthread
dist_man_MANS += man/gpuinfo-top.1

EXTRA_DIST += docs/make-top-picture docs/top.svg tests/sim/run-load
