/* The top line: the node, its verdict, its GPUs, and the time of the readings. */
#pragma once

#include "client/top/canvas.h"
#include "client/top/model.h"

/* @title stands in for the host's name, unless it is NULL. */
void header_draw(struct area line, const struct model *model, const char *title);
