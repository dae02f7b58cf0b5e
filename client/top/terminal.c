#include "client/top/terminal.h"

#include <curses.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <term.h>
#include <termios.h>
#include <unistd.h>

/* Arrow keys start with the Escape character, and the rest follows within this time. */
#define ESCAPE_DELAY_MS 50
#define CONTROL_L '\f'

static volatile sig_atomic_t ending_signal, suspend_asked, resized;
/* Our signals are blocked except while we wait, so that none comes in the middle of a frame. */
static sigset_t waiting_mask;

static void restore(void)
{
	if (stdscr && !isendwin())
		endwin();
}

static void on_signal(int number)
{
	if (number == SIGTSTP)
		suspend_asked = true;
	else if (number == SIGWINCH)
		resized = true;
	else
		ending_signal = number;
}

/* Running out of memory ends in abort(), which goes on to end the process when this returns. */
static void on_abort(int number)
{
	restore();
	raise(number);
}

static void set_action(int number, void (*handler)(int number), int flags)
{
	sigaction(number, &(struct sigaction){ .sa_handler = handler, .sa_flags = flags }, NULL);
}

/* ncurses adds no handlers of its own for signals that already have one. */
static void catch_signals(void)
{
	static const int numbers[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGWINCH };
	sigset_t caught;

	sigemptyset(&caught);
	array_foreach(number, numbers) {
		sigaddset(&caught, *number);
		set_action(*number, on_signal, 0);
	}
	set_action(SIGABRT, on_abort, SA_RESETHAND);
	pthread_sigmask(SIG_BLOCK, &caught, &waiting_mask);
}

/* A job in the background is stopped by tcdrain() until the shell gives it the terminal. */
static void wait_for_foreground(void)
{
	while (!ending_signal && tcdrain(STDOUT_FILENO) < 0 && errno == EINTR)
		continue;
}

static bool can_move_cursor(void)
{
	int ignored;
	bool can = setupterm(NULL, STDOUT_FILENO, &ignored) == OK && cursor_address;

	del_curterm(cur_term);
	return can;
}

int terminal_open(struct error *err)
{
	const char *type = getenv("TERM");

	if (!isatty(STDOUT_FILENO) || !isatty(STDIN_FILENO))
		return error_set(err, -ENOTTY,
				 "standard %s is not a terminal; for a log or a script, use "
				 "'gpuinfo-cli status --interval SECONDS'",
				 isatty(STDOUT_FILENO) ? "input" : "output");
	if (!can_move_cursor())
		return error_set(err, -ENOTTY,
				 "cannot draw on a terminal of type '%s'; set TERM to one that is "
				 "installed, such as xterm",
				 type ? type : "");
	wait_for_foreground();
	catch_signals();
	/* The size is the terminal's own, whatever $LINES and $COLUMNS were left at. */
	use_env(FALSE);
	use_tioctl(TRUE);
	initscr();
	atexit(restore);
	cbreak();
	noecho();
	curs_set(0);
	leaveok(stdscr, TRUE);
	keypad(stdscr, TRUE);
	nodelay(stdscr, TRUE);
	set_escdelay(ESCAPE_DELAY_MS);
	return 0;
}

void terminal_close(void)
{
	restore();
	if (!ending_signal)
		return;
	set_action(ending_signal, SIG_DFL, 0);
	raise(ending_signal);
	pthread_sigmask(SIG_SETMASK, &waiting_mask, NULL);
}

/* The next frame takes the terminal again, and the terminal may have another size by then. */
static void suspend(void)
{
	sigset_t drawing_mask;

	restore();
	set_action(SIGTSTP, SIG_DFL, 0);
	raise(SIGTSTP);
	pthread_sigmask(SIG_SETMASK, &waiting_mask, &drawing_mask);
	wait_for_foreground();
	pthread_sigmask(SIG_SETMASK, &drawing_mask, NULL);
	set_action(SIGTSTP, on_signal, 0);
	suspend_asked = false;
	resized = true;
}

static void follow_size(void)
{
	struct winsize size;

	resized = false;
	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
		resize_term(size.ws_row, size.ws_col);
	clearok(curscr, TRUE);
}

bool terminal_wait(int fd, int64_t timeout_ms)
{
	struct pollfd fds[] = { { STDIN_FILENO, POLLIN, 0 }, { fd, POLLIN, 0 } };
	struct timespec timeout = { timeout_ms / 1000, timeout_ms % 1000 * 1000000 };

	ppoll(fds, ARRAY_SIZE(fds), &timeout, &waiting_mask);
	if (suspend_asked && !ending_signal)
		suspend();
	if (resized)
		follow_size();
	/* Not every process is sent SIGHUP when its terminal goes away. */
	return !ending_signal && !(fds[0].revents & (POLLHUP | POLLERR | POLLNVAL));
}

int terminal_read_key(void)
{
	/* After a suspension, getch() would show the old frame before there is a new one. */
	int key = isendwin() ? ERR : getch();

	if (key == CONTROL_L)
		clearok(curscr, TRUE);
	return key;
}
