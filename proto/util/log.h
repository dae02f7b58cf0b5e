/* One line on stderr, with a priority when that is the journal. Control characters are escaped. */
#pragma once

#include "proto/util/macros.h"

#include <stdbool.h>
#include <syslog.h>

/* A longer message is cut short. */
#define LOG_MESSAGE_MAX 2048

bool log_goes_to_journal(void);

void log_at(int priority, const char *format, ...) PRINTF(2);

#define log_error(...) log_at(LOG_ERR, __VA_ARGS__)
#define log_warning(...) log_at(LOG_WARNING, __VA_ARGS__)
#define log_info(...) log_at(LOG_INFO, __VA_ARGS__)

/* Logs "message: cause" for the negative errno @code, and returns @code. */
int log_errno(int code, const char *format, ...) PRINTF(2);
