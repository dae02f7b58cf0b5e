#include "client/top/pages.h"

#include "client/top/panel/gpu-detail.h"
#include "client/top/panel/gpu-table.h"
#include "client/top/panel/header.h"
#include "client/top/panel/problem-list.h"
#include "client/top/panel/process-list.h"
#include "proto/util/alloc.h"

#include <curses.h>
#include <stdlib.h>
#include <sys/param.h>

/* A heading and three processes are shown before the rest of the GPUs, or any large graph. */
#define PROCESS_ROWS_MIN 4
#define PROBLEM_ROWS_MIN 2
#define ESCAPE 27
/* This is further than any list is long. */
#define TO_THE_END (1 << 24)

enum page {
	PAGE_OVERVIEW,
	PAGE_GPU,
	PAGE_PROCESSES,
	PAGE_PROBLEMS,
	PAGE_COUNT
};

struct pages {
	const struct model *model;
	const char *title;
	enum page page;
	int page_height;
	enum quantity graphed;
	unsigned int process_order;
	int selected_gpu; /* its position in the model */
	int first_gpu, first_process, first_problem;
};

static const json_t *selected_gpu(const struct pages *pages)
{
	return json_array_get(pages->model->gpus, (size_t)pages->selected_gpu);
}

/* The problems of @gpu, or all if that is NULL, and a blank row after them. */
static void draw_problems(struct area *area, const struct pages *pages, const json_t *gpu)
{
	int top = area->y;

	problem_list_draw_brief(area, MAX(area->height / 5, PROBLEM_ROWS_MIN), pages->model, gpu);
	area_take_top(area, area->y > top);
}

/* Lists the processes of @gpu, or all, under the selected GPU's graphs if those have room. */
static void draw_detail_and_processes(struct area area, const struct pages *pages,
				      const json_t *gpu)
{
	int wanted = process_list_height(pages->model, gpu), first = 0;
	int spare = area.height - 1 - MIN(wanted, MAX(area.height * 2 / 5, PROCESS_ROWS_MIN));

	if (selected_gpu(pages) && (gpu || spare >= GPU_DETAIL_HEIGHT_MIN)) {
		gpu_detail_draw(area_take_top(&area, MIN(spare, GPU_DETAIL_HEIGHT_MAX)),
				pages->model->history, selected_gpu(pages));
		area_take_top(&area, 1);
	}
	process_list_draw(area, pages->model, gpu, pages->process_order, &first);
}

static void draw_overview(struct area area, struct pages *pages)
{
	int count = (int)json_array_size(pages->model->gpus);

	draw_problems(&area, pages, NULL);
	if (count) {
		int room = MAX(area.height - 1 - PROCESS_ROWS_MIN, area.height * 2 / 3);

		gpu_table_draw(area_take_top(&area, MIN(1 + count, room)), pages->model,
			       pages->selected_gpu, pages->graphed, &pages->first_gpu);
		area_take_top(&area, 1);
	}
	draw_detail_and_processes(area, pages, NULL);
}

static void draw_gpu_page(struct area area, struct pages *pages)
{
	draw_problems(&area, pages, selected_gpu(pages));
	draw_detail_and_processes(area, pages, selected_gpu(pages));
}

static void draw_processes_page(struct area area, struct pages *pages)
{
	process_list_draw(area, pages->model, NULL, pages->process_order, &pages->first_process);
}

static void draw_problems_page(struct area area, struct pages *pages)
{
	problem_list_draw(area, pages->model, &pages->first_problem);
}

static const struct {
	const char *name;
	void (*draw)(struct area area, struct pages *pages);
} page_kinds[PAGE_COUNT] = {
	[PAGE_OVERVIEW] = { "Overview", draw_overview },
	[PAGE_GPU] = { "GPU", draw_gpu_page },
	[PAGE_PROCESSES] = { "Processes", draw_processes_page },
	[PAGE_PROBLEMS] = { "Problems", draw_problems_page },
};

static void draw_key(struct area *line, char key, const char *meaning, bool chosen)
{
	canvas_printf(line, chosen ? STYLE_HEADING : STYLE_STRONG, " %c ", key);
	canvas_printf(line, chosen ? STYLE_HEADING : STYLE_PLAIN, "%s ", meaning);
}

static void draw_keys(struct area line, const struct pages *pages)
{
	struct area quit = area_take_right(&line, (int)sizeof(" q Quit"));

	draw_key(&quit, 'q', "Quit", false);
	for (enum page page = 0; page < PAGE_COUNT; page++)
		draw_key(&line, (char)('1' + page), page_kinds[page].name, page == pages->page);
	if (pages->page != PAGE_PROBLEMS)
		draw_key(&line, 's', "Sort", false);
	if (pages->page == PAGE_OVERVIEW)
		draw_key(&line, 'g', "Graph", false);
}

void pages_draw(struct pages *pages)
{
	int last_gpu = (int)json_array_size(pages->model->gpus) - 1;
	struct area area = canvas_begin();

	pages->selected_gpu = MAX(MIN(pages->selected_gpu, last_gpu), 0);
	header_draw(area_take_top(&area, 1), pages->model, pages->title);
	draw_keys(area_take_bottom(&area, 1), pages);
	area_take_top(&area, 1);
	pages->page_height = MAX(area.height - 2, 1);
	page_kinds[pages->page].draw(area, pages);
	canvas_end();
}

/* The panels bring a position that is past either end back to it. */
static void move_by(struct pages *pages, int rows)
{
	int *position = pages->page == PAGE_PROCESSES  ? &pages->first_process
			: pages->page == PAGE_PROBLEMS ? &pages->first_problem
						       : &pages->selected_gpu;

	*position += rows;
}

static int rows_to_move(const struct pages *pages, int key)
{
	switch (key) {
	case KEY_UP:
	case 'k':
		return -1;
	case KEY_DOWN:
	case 'j':
		return 1;
	case KEY_PPAGE:
		return -pages->page_height;
	case KEY_NPAGE:
	case ' ':
		return pages->page_height;
	case KEY_HOME:
		return -TO_THE_END;
	case KEY_END:
		return TO_THE_END;
	default:
		return 0;
	}
}

static enum page page_after(enum page page, int key)
{
	switch (key) {
	case KEY_RIGHT:
	case '\t':
		return (page + 1) % PAGE_COUNT;
	case KEY_LEFT:
	case KEY_BTAB:
		return (page + PAGE_COUNT - 1) % PAGE_COUNT;
	case KEY_ENTER:
	case '\n':
		return page == PAGE_OVERVIEW ? PAGE_GPU : PAGE_OVERVIEW;
	case ESCAPE:
		return PAGE_OVERVIEW;
	default:
		return key >= '1' && key < '1' + PAGE_COUNT ? (enum page)(key - '1') : page;
	}
}

bool pages_press(struct pages *pages, int key)
{
	move_by(pages, rows_to_move(pages, key));
	pages->page = page_after(pages->page, key);
	if (key == 'g')
		pages->graphed = (pages->graphed + 1) % QUANTITY_COUNT;
	if (key == 's')
		pages->process_order++;
	return key != 'q' && key != 'Q';
}

struct pages *pages_new(const struct model *model, const char *title)
{
	struct pages *pages = xcalloc(1, sizeof(*pages));

	pages->model = model;
	pages->title = title;
	return pages;
}

void pages_free(struct pages *pages)
{
	free(pages);
}
