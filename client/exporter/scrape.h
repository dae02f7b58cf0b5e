/* The exporter's side of the daemon's socket. */
#pragma once

#include "proto/util/buffer.h"

struct scraper;

/* It connects at the first scrape. @socket must outlast it. */
struct scraper *scraper_new(const char *socket);
void scraper_free(struct scraper *scraper); /* accepts NULL */

/* Always adds valid metrics to @out. Logs when the daemon goes, and when it is back. */
void scraper_run(struct scraper *scraper, struct buffer *out);
