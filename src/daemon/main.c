/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/text.h"
#include "base/units.h"
#include "daemon/http/http.h"
#include "daemon/log.h"
#include "firmware/vectors.h"
#include "image/site.h"

#include <getopt.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define EXIT_USAGE 2
#define KEY_OPTION 256
#define MAX_ARENAS 4
#define LARGE_BLOCK_BYTES (256 * 1024)

static const char help[] =
	"Usage: cyccntd -c FILE [--check]\n"
	"       cyccntd -e firmware.elf [--listen ADDRESS] [--data-dir DIR] [--KEY VALUE]...\n\n"
	"Samples a lab's boards without halting them, keeps their history, and serves it, metrics and\n"
	"remote jobs over HTTP. Without a file it serves the only probe as board 'default'.\n\n"
	"  -c, --config FILE      the boards and settings; SIGHUP reads it again\n"
	"      --check            check the settings and the images, print the settings, and exit\n"
	"  -h, --help, --version\n\n"
	"Without a file, each key is an option:\n"
	"  -e, --elf FILE         the firmware image, for names; may be repeated\n"
	"      --listen ADDRESS   127.0.0.1:9763; any but loopback needs --token-file\n"
	"      --data-dir DIR     ~/.local/state/cyccnt/history\n"
	"      --retention 7d     how long history is kept\n"
	"      --token-file FILE  the bearer token that clients must send; SIGHUP reads it again\n"
	"      --group NAME       a group of this host whose members may use the daemon too\n"
	"      --rate 1000        samples a second\n"
	"      --irq IRQ          watch this interrupt too; may be repeated\n"
	"      --measure WHAT     time this function too; may be repeated\n"
	"      --watch EXPR       serve this variable as a gauge; may be repeated\n"
	"      --budget 'NAME:max<=50us', --method NAME, --allow-halt\n"
	"  -p, --probe KIND[:ID], -f, --openocd-config FILE, --usb-path, --core, --ap, --speed,\n"
	"      --swo, --clock, --offset: as for cyccnt\n";

#define KEY(name)                                                                                            \
	{                                                                                                    \
		name, required_argument, NULL, KEY_OPTION                                                    \
	}

static const struct option options[] = {
	{ "config", required_argument, NULL, 'c' },
	{ "check", no_argument, NULL, 'C' },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, 'V' },
	{ "elf", required_argument, NULL, 'e' },
	{ "probe", required_argument, NULL, 'p' },
	{ "openocd-config", required_argument, NULL, 'f' },
	{ "allow-halt", optional_argument, NULL, KEY_OPTION },
	/* clang-format off */
	KEY("listen"), KEY("data-dir"), KEY("retention"), KEY("token-file"), KEY("group"),
	KEY("usb-path"), KEY("core"), KEY("ap"), KEY("speed"), KEY("swo"), KEY("offset"), KEY("clock"),
	KEY("rate"), KEY("measure"), KEY("irq"), KEY("watch"), KEY("budget"), KEY("method"),
	/* clang-format on */
	{ 0 },
};

struct daemon {
	const char *path;
	bool only_check;
	bool has_keys;
	struct cyc_config config; /* as it started, without the boards */
	struct cyc_fleet *fleet;
	struct cyc_server *server;
};

static int set_key(struct daemon *daemon, const struct option *option, struct cyc_error *err)
{
	char yes[] = "yes";
	char key[32];

	cyc_text_copy(key, sizeof(key), option->name);
	if (strchr(key, '-'))
		*strchr(key, '-') = '_';
	daemon->has_keys = true;

	char *value = strdup(optarg ? optarg : yes);
	struct cyc_board_config *board =
		cyc_config_is_daemon_key(key) ? NULL : daemon->config.boards.items[0];
	const int status =
		value ? cyc_config_set(&daemon->config, board, key, value, err) : cyc_fail_memory(err);

	free(value);
	return status;
}

static int parse_options(struct daemon *daemon, int argc, char **argv, struct cyc_error *err)
{
	struct cyc_board_config *board;
	int status = cyc_config_init(&daemon->config, "", err);
	int index = 0;
	int id;

	if (!status)
		status = cyc_config_add_board(&daemon->config, "default", 0, &board, err);
	while (!status && (id = getopt_long(argc, argv, ":c:e:p:f:h", options, &index)) != -1) {
		if (id == 'h' || id == 'V') {
			fputs(id == 'h' ? help : "cyccntd " PACKAGE_VERSION "\n", stdout);
			exit(EXIT_SUCCESS);
		}
		if (id == '?' || id == ':')
			return cyc_fail(err, CYC_INVALID, "'%s' %s; see 'cyccntd --help'", argv[optind - 1],
					id == ':' ? "needs a value" : "is not an option");
		for (int i = 0; id != KEY_OPTION && options[i].name; i++)
			index = options[i].val == id ? i : index;
		if (id == 'c')
			daemon->path = optarg;
		else if (id == 'C')
			daemon->only_check = true;
		else
			status = set_key(daemon, &options[index], err);
	}
	if (!status && optind < argc)
		return cyc_fail(err, CYC_INVALID, "unexpected '%s'; see 'cyccntd --help'", argv[optind]);
	if (!status && !daemon->path == !daemon->has_keys)
		return cyc_fail(
			err, CYC_INVALID,
			"give either -c FILE, or settings such as -e firmware.elf; see 'cyccntd --help'");
	return status;
}

/* From a file, a board whose image is amiss must not keep the others from starting, so only --check asks. */
static int check_image(const struct cyc_board_config *board, struct cyc_error *err)
{
	struct cyc_image *image = NULL;
	struct cyc_site site;
	int status = board->elf_count ? cyc_image_open_all((const char *const *)board->elves,
							   board->elf_count, board->offset, &image, err)
				      : 0;

	for (size_t i = 0; !status && i < board->timed_count; i++)
		status = board->timed[i].is_irq ? cyc_vectors_check_name(image, board->timed[i].what, err)
						: cyc_site_resolve(image, board->timed[i].what, &site, err);
	for (size_t i = 0; !status && i < board->watched_count; i++) {
		struct cyc_variable variable;

		status = cyc_variable_resolve(image, board->watched[i], &variable, err);
		if (!status)
			status = cyc_variable_check(&variable, board->watched[i], err);
	}
	cyc_image_unref(image);
	return status;
}

static int configure(struct daemon *daemon, struct cyc_error *err)
{
	struct cyc_config *config = &daemon->config;

	if (daemon->path)
		cyc_config_release(config);

	int status = daemon->path ? cyc_config_read(daemon->path, config, err)
				  : cyc_config_finish(config, NULL, err);

	for (size_t i = 0; !status && (daemon->only_check || !daemon->path) && i < config->boards.count;
	     i++) {
		const struct cyc_board_config *board = config->boards.items[i];

		status = check_image(board, err);
		if (status && daemon->path)
			cyc_error_prefix(err, "%s:%u: board %s: ", daemon->path, board->line, board->name);
	}
	return status;
}

static void reload_token(struct daemon *daemon)
{
	struct cyc_config *config = &daemon->config;
	struct cyc_error err;

	if (!config->token_file) {
		cyc_log(NULL, "there is no file to read again; start with -c FILE for that");
		return;
	}

	const int status = cyc_config_read_token(config, &err);

	cyc_fleet_set_access(daemon->fleet, &config->access);
	cyc_fleet_set_reload_failed(daemon->fleet, status != 0);
	if (status)
		cyc_log(NULL, "the old token stays: %s", err.message);
	else
		cyc_log(NULL, "reloaded %s", config->token_file);
}

static void reload(struct daemon *daemon)
{
	const struct cyc_config *first = &daemon->config;
	struct cyc_config config = { 0 };
	struct cyc_error err;
	int status = cyc_config_read(daemon->path, &config, &err);

	/* This also keeps a reload from taking the token off an open address. */
	if (!status &&
	    (strcmp(cyc_address_format(&config.listen).text, cyc_address_format(&first->listen).text) != 0 ||
	     strcmp(config.data_dir, first->data_dir) != 0))
		status = cyc_fail(&err, CYC_INVALID, "%s: listen and data_dir change only with a restart",
				  daemon->path);
	if (status)
		cyc_error_prefix(&err, "the old configuration stays: ");
	else
		status = cyc_fleet_apply(daemon->fleet, &config, &err);
	cyc_fleet_set_reload_failed(daemon->fleet, status != 0);
	if (status)
		cyc_log(NULL, "%s", err.message);
	else
		cyc_log(NULL, "reloaded %s", daemon->path);
	cyc_config_release(&config);
}

static struct timespec watchdog_period(void)
{
	const char *text = getenv("WATCHDOG_USEC");
	struct cyc_error err;
	uint64_t us;

	if (!text || cyc_parse_integer(text, 1000, UINT32_MAX, &us, &err))
		us = UINT32_MAX;
	us /= 3;
	return (struct timespec){ (time_t)(us / 1000000), (long)(us % 1000000 * CYC_NS_PER_US) };
}

/* Looking at the boards takes every lock that a request needs, so a deadlock silences the watchdog. */
static void feed_watchdog(struct cyc_fleet *fleet)
{
	struct cyc_figures *figures;
	struct cyc_error err;
	size_t count;

	if (!cyc_fleet_figures(fleet, &figures, &count, &err))
		cyc_notify("WATCHDOG=1");
	free(figures);
}

static int serve(struct daemon *daemon, const sigset_t *signals, struct cyc_error *err)
{
	const struct timespec period = watchdog_period();
	struct cyc_address address = daemon->config.listen;
	int status = cyc_fleet_new(daemon->config.data_dir, &daemon->fleet, err);

	/* The token is in place before the first connection. */
	if (!status)
		status = cyc_fleet_apply(daemon->fleet, &daemon->config, err);
	if (!status)
		status = cyc_server_start(daemon->fleet, &address, &daemon->server, err);
	if (status)
		return status;
	cyc_log(NULL, "listening on http://%s, with the history in %s", cyc_address_format(&address).text,
		daemon->config.data_dir);
	cyc_notify("READY=1");
	for (int number; (number = sigtimedwait(signals, NULL, &period)) != SIGINT && number != SIGTERM;) {
		if (number == SIGHUP && daemon->path)
			reload(daemon);
		else if (number == SIGHUP)
			reload_token(daemon);
		feed_watchdog(daemon->fleet);
	}
	cyc_notify("STOPPING=1");
	return 0;
}

int main(int argc, char **argv)
{
	struct daemon daemon = { 0 };
	struct cyc_error err;
	sigset_t signals;

	/* Every thread inherits the mask, so only this one sees them. */
	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGHUP);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
#ifdef M_ARENA_MAX
	/* Else each connection's thread keeps the memory of the largest range that it ever added up. */
	mallopt(M_ARENA_MAX, MAX_ARENAS);
	mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK_BYTES);
#endif
	json_object_seed(0);
	/* What the daemon writes holds the firmware. */
	umask(077);

	int status = parse_options(&daemon, argc, argv, &err);

	if (!status)
		status = configure(&daemon, &err);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);
	if (!status && daemon.only_check)
		cyc_config_print(&daemon.config, stdout);
	else if (!status)
		status = serve(&daemon, &signals, &err);
	cyc_fleet_stop(daemon.fleet);
	cyc_server_stop(daemon.server);
	cyc_fleet_free(daemon.fleet);
	cyc_config_release(&daemon.config);
	if (status)
		fprintf(stderr, "cyccntd: %s\n", cyc_text_clean_lines(err.message));
	return status ? EXIT_USAGE : EXIT_SUCCESS;
}
