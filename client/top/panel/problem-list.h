/* The problems that stand, after the reason why the verdict is unknown if it is. */
#pragma once

#include "client/top/canvas.h"
#include "client/top/model.h"

/* Draws all that fits, from the row *first on. That is moved back if it is past the end. */
void problem_list_draw(struct area area, const struct model *model, int *first);

/*
 * Takes up to @height rows off the top of @area, and cuts each problem to one row if they do not
 * all fit. If @gpu is not NULL, the problems of other GPUs are left out.
 */
void problem_list_draw_brief(struct area *area, int height, const struct model *model,
			     const json_t *gpu);

/* The style of the worst of @problems, or STYLE_PLAIN if there are none. */
enum style problem_list_style(const json_t *problems);
