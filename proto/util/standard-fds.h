#pragma once

/*
 * If stdin, stdout or stderr is closed, the next file or socket to be opened would get its number,
 * and with it our output. This puts a placeholder in each such gap. Reading or writing one still
 * fails with EBADF, so a result that nobody got remains an error. Call it first in main().
 */
void standard_fds_reserve(void);
