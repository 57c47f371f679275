/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The terminal's life, and what the keys do. */
#include "cli/top/top.h"

#include "image/source.h"

#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ESCAPE 27
#define DELETE 127
#define CONTROL(letter) ((letter)&0x1f)
#define ESCAPE_DELAY_MS 25
#define KEYS_IN_A_TURN 64

bool cyc_top_screen_open(struct cyc_top_screen *screen)
{
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return false;
	setlocale(LC_CTYPE, "");
	screen->terminal = newterm(NULL, stdout, stdin);

	const char *moves_cursor = screen->terminal ? tigetstr("cup") : NULL;

	if (!moves_cursor) {
		cyc_top_screen_close(screen);
		return false;
	}
	screen->unicode = strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
	cbreak();
	noecho();
	nodelay(stdscr, true);
	keypad(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	cyc_top_draw_begin();
	return true;
}

void cyc_top_screen_close(struct cyc_top_screen *screen)
{
	if (screen->terminal) {
		endwin();
		delscreen(screen->terminal);
		screen->terminal = NULL;
	}
	setlocale(LC_CTYPE, "C");
	cyc_top_list_release(&screen->list);
	free(screen->followed);
	screen->followed = NULL;
}

/* Without memory for the name, the cursor merely goes back to the hottest row. */
static void follow(struct cyc_top_screen *screen, const char *name)
{
	free(screen->followed);
	screen->followed = name ? strdup(name) : NULL;
}

/* Names can repeat, as in the view by caller: of those, the nearest. */
static void find_cursor(struct cyc_top_screen *screen)
{
	const struct cyc_top_list *list = &screen->list;
	const size_t before = screen->cursor;
	size_t nearest = SIZE_MAX;

	screen->cursor = screen->followed && list->count ? CYC_MIN(before, list->count - 1) : list->largest;
	for (size_t i = 0; screen->followed && i < list->count; i++) {
		const size_t distance = CYC_MAX(i, before) - CYC_MIN(i, before);

		if (distance < nearest && strcmp(list->items[i].name, screen->followed) == 0) {
			nearest = distance;
			screen->cursor = i;
		}
	}
}

static int fill_list(struct cyc_top_screen *screen, struct cyc_error *err)
{
	const struct cyc_result *result = cyc_top_shown(screen);
	const int status =
		screen->opened
			? cyc_top_list_function(&screen->list, result, screen->opened, screen->listing, err)
			: cyc_top_list_rank(&screen->list, result, screen->view, screen->filter, err);

	find_cursor(screen);
	return status;
}

int cyc_top_screen_update(struct cyc_top_screen *screen, struct cyc_error *err)
{
	if (screen->paused)
		return 0;

	int status = cyc_top_window_update(screen->window, screen->whole, err);

	if (status)
		return status;
	memmove(screen->loads + 1, screen->loads, sizeof(screen->loads) - sizeof(*screen->loads));
	screen->loads[0] =
		screen->window->recent->functions.total ? cyc_top_load(screen->window->recent) : -1;
	screen->load_count = CYC_MIN(screen->load_count + 1, CYC_TOP_LOADS);
	status = fill_list(screen, err);
	cyc_top_draw(screen);
	return status;
}

/* False if the key is not one that moves. */
static bool move_cursor(struct cyc_top_screen *screen, int key)
{
	const size_t last = screen->list.count ? screen->list.count - 1 : 0;
	const size_t step = key == KEY_PPAGE || key == KEY_NPAGE ? cyc_top_page_size()
			    : key == KEY_HOME || key == KEY_END  ? last
								 : 1;

	if (key == KEY_UP || key == 'k' || key == KEY_PPAGE || key == KEY_HOME)
		screen->cursor -= CYC_MIN(screen->cursor, step);
	else if (key == KEY_DOWN || key == 'j' || key == KEY_NPAGE || key == KEY_END)
		screen->cursor = CYC_MIN(screen->cursor + step, last);
	else
		return false;
	follow(screen, screen->list.count ? screen->list.items[screen->cursor].name : NULL);
	return true;
}

static bool has_lines(const struct cyc_top_screen *screen)
{
	struct cyc_source source;

	return cyc_source_at(screen->whole->image, screen->opened->address, &source, 1) && source.line;
}

static void open_function(struct cyc_top_screen *screen)
{
	if (screen->opened || !screen->list.count || !screen->list.items[screen->cursor].function)
		return;
	screen->opened = screen->list.items[screen->cursor].function;
	screen->listing = has_lines(screen) ? CYC_VIEW_LINE : CYC_VIEW_INSTRUCTION;
	screen->first = 0;
	follow(screen, NULL);
}

static void go_back(struct cyc_top_screen *screen)
{
	follow(screen, screen->opened && screen->view == CYC_VIEW_FUNCTION ? screen->opened->name : NULL);
	if (!screen->opened)
		*screen->filter = '\0';
	screen->opened = NULL;
	screen->first = screen->cursor = 0;
}

static void next_view(struct cyc_top_screen *screen)
{
	static const enum cyc_view next[CYC_VIEW_COUNT] = {
		[CYC_VIEW_FUNCTION] = CYC_VIEW_TASK,    [CYC_VIEW_TASK] = CYC_VIEW_STACK,
		[CYC_VIEW_STACK] = CYC_VIEW_LINE,       [CYC_VIEW_LINE] = CYC_VIEW_INLINED,
		[CYC_VIEW_INLINED] = CYC_VIEW_FUNCTION, [CYC_VIEW_INSTRUCTION] = CYC_VIEW_FUNCTION,
	};
	struct cyc_error cause;

	screen->first = 0;
	follow(screen, NULL);
	if (screen->opened) {
		screen->listing = screen->listing == CYC_VIEW_LINE || !has_lines(screen)
					  ? CYC_VIEW_INSTRUCTION
					  : CYC_VIEW_LINE;
		return;
	}
	do
		screen->view = next[screen->view];
	while (cyc_view_check(screen->whole, screen->view, &cause));
}

static bool is_enter(int key)
{
	return key == '\n' || key == '\r' || key == KEY_ENTER;
}

static void edit_filter(struct cyc_top_screen *screen, int key)
{
	const size_t length = strlen(screen->filter);

	screen->typing = !is_enter(key) && key != ESCAPE;
	if (key == ESCAPE)
		*screen->filter = '\0';
	else if (length && (key == KEY_BACKSPACE || key == DELETE || key == CONTROL('H')))
		screen->filter[length - 1] = '\0';
	else if (key >= ' ' && key < DELETE && length + 1 < sizeof(screen->filter))
		memcpy(screen->filter + length, (char[]){ (char)key, '\0' }, 2);
	follow(screen, NULL);
}

/* True if the list must be made again. */
static bool obey(struct cyc_top_screen *screen, int key, bool *quit)
{
	if (key == KEY_RESIZE || key == CONTROL('L')) {
		clearok(curscr, true);
		return false;
	}
	if (screen->typing)
		edit_filter(screen, key);
	else if (move_cursor(screen, key))
		return false;
	else if (is_enter(key) || key == KEY_RIGHT)
		open_function(screen);
	else if (key == ESCAPE || key == KEY_LEFT || key == KEY_BACKSPACE || key == DELETE)
		go_back(screen);
	else if (key == '\t')
		next_view(screen);
	else if (key == '/')
		screen->typing = !screen->opened;
	else if (key == 'w')
		screen->shows_whole = !screen->shows_whole;
	else if (key == ' ')
		screen->paused = !screen->paused;
	else
		*quit |= key == 'q' || key == 'Q';
	return true;
}

int cyc_top_screen_listen(struct cyc_top_screen *screen, bool *quit, struct cyc_error *err)
{
	int status = 0;
	int keys = 0;

	for (int key; !status && keys < KEYS_IN_A_TURN && (key = getch()) != ERR; keys++)
		if (obey(screen, key, quit))
			status = fill_list(screen, err);
	if (keys)
		cyc_top_draw(screen);
	return status;
}
