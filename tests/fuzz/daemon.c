/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The daemon's configuration, and both ends of its HTTP. Each end talks only to the other, in this process.
 */
#include "fuzz.h"

#include "base/base64.h"
#include "cli/cli.h"
#include "daemon/http/http.h"
#include "job/request_json.h"
#include "probe/link.h"

#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BOARD "/api/v1/boards/b"
#define ANSWER_MAX 65536

__typeof__(cyc_signals_catch) __wrap_cyc_signals_catch;
__typeof__(cyc_link_open) __wrap_cyc_link_open;
__typeof__(cyc_board_profile) __real_cyc_board_profile, __wrap_cyc_board_profile;

/* Signals stay with whoever runs the targets. */
void __wrap_cyc_signals_catch(void)
{
}

/* A probe that happens to be plugged in must get no random jobs. */
int __wrap_cyc_link_open(const struct cyc_probe_options *options, struct cyc_link **link,
			 struct cyc_error *err)
{
	(void)options;
	(void)link;
	return cyc_fail(err, CYC_NO_PROBE, "no probe is attached");
}

int __wrap_cyc_board_profile(struct cyc_board *board, uint64_t duration_ns, bool (*gone)(void *),
			     void *context, struct cyc_result **result, struct cyc_error *err)
{
	(void)duration_ns;
	return __real_cyc_board_profile(board, 0, gone, context, result, err);
}

/* What --check would print, or NULL if the file is refused. */
static char *checked(const char *text, size_t size)
{
	struct cyc_file printed = { 0 };
	struct cyc_config config;
	char path[PATH_MAX];

	fuzz_require(realpath(fuzz_save("lab.conf", text, size), path));
	if (fuzz_took(cyc_config_read(path, &config, &fuzz_err))) {
		FILE *out = open_memstream(&printed.bytes, &printed.size);

		fuzz_require(out && (*config.access.token || cyc_address_is_loopback(&config.listen)));
		cyc_config_print(&config, out);
		fclose(out);
	}
	cyc_config_release(&config);
	return printed.bytes;
}

static bool has_quote_in_value(const char *printed)
{
	return strchr(printed, '\'') || strstr(printed, "\xe2\x80");
}

/* The file is only read; nothing listens on its address. */
static bool configuration(struct cyc_file input)
{
	fuzz_confine(input);

	char *first = checked(input.bytes, input.size);

	if (!first)
		return false;
	/* The file has no way to escape a quote within a value. */
	if (has_quote_in_value(first)) {
		free(first);
		return true;
	}

	char *second = checked(first, strlen(first));

	if (!second || strcmp(first, second) != 0)
		fuzz_fail(__FILE__, __LINE__, first, second ? second : fuzz_err.message);
	free(first);
	free(second);
	return true;
}

static void make_token(void)
{
	fuzz_save("token", "0123456789abcdef\n", 17);
}

static bool job(struct cyc_file input)
{
	json_t *json = json_loadb(input.bytes, input.size, 0, NULL), *first = NULL, *second = NULL;
	struct cyc_request request, again;
	const bool took = json && fuzz_took(cyc_request_from_json(json, &request, &fuzz_err));

	if (took) {
		fuzz_must(cyc_request_to_json(&request, &first, &fuzz_err));
		fuzz_must(cyc_request_from_json(first, &again, &fuzz_err));
		fuzz_must(cyc_request_to_json(&again, &second, &fuzz_err));
		fuzz_require(json_equal(first, second) &&
			     !(request.kind == CYC_JOB_IRQ && request.irq.trigger_write) &&
			     !request.task_var);
	}
	json_decref(json);
	json_decref(first);
	json_decref(second);
	return took;
}

static struct cyc_server *server;

static void stop_server(void)
{
	struct cyc_fleet *fleet = server->fleet;

	cyc_fleet_stop(fleet);
	cyc_server_stop(server);
	cyc_fleet_free(fleet);
}

static void start_server(void)
{
	const struct cyc_file history = fuzz_recording();
	struct cyc_board_config *board;
	struct cyc_config config;
	struct cyc_fleet *fleet;

	signal(SIGPIPE, SIG_IGN);
	mkdir("data", 0700);
	unlink("data/b.cyc-wal");
	fuzz_save("data/b.cyc", history.bytes, history.size);
	free(history.bytes);
	fuzz_must(cyc_config_init(&config, "", &fuzz_err));
	config.retention_ns = INT64_MAX;
	fuzz_must(cyc_config_add_board(&config, "b", 0, &board, &fuzz_err));
	fuzz_must(cyc_address_parse("127.0.0.1:0", &config.listen, &fuzz_err));
	fuzz_must(cyc_fleet_new("data", &fleet, &fuzz_err));
	fuzz_must(cyc_fleet_apply(fleet, &config, &fuzz_err));
	fuzz_must(cyc_server_start(fleet, &config.listen, &server, &fuzz_err));
	cyc_config_release(&config);
	fuzz_require(atexit(stop_server) == 0);
}

static void send_all(int fd, const char *bytes, size_t size)
{
	for (ssize_t sent; size && (sent = send(fd, bytes, size, MSG_NOSIGNAL)) > 0; size -= (size_t)sent)
		bytes += sent;
}

/* Reads a message up to the end of its head, and of its body if that has a length and fits. Returns the body.
 */
static const char *receive_message(int fd, char *text)
{
	const char *body = NULL;
	size_t size = 0, wanted = ANSWER_MAX;

	*text = '\0';
	for (ssize_t got; size < wanted && (got = recv(fd, text + size, ANSWER_MAX - size, 0)) > 0;) {
		text[size += (size_t)got] = '\0';
		if (body || !(body = strstr(text, "\r\n\r\n")))
			continue;

		const char *length = strstr(text, "Content-Length: ");

		body += 4;
		wanted = (size_t)(body - text) + (length ? strtoull(strchr(length, ' '), NULL, 10) : 0);
		wanted = CYC_MIN(wanted, ANSWER_MAX);
	}
	return body;
}

/* The input is "METHOD PATH", a line with one header, and the body. The framing is libmicrohttpd's to read.
 */
static bool http_request(struct cyc_file input)
{
	static char answer[ANSWER_MAX + 1];
	const struct sockaddr_in peer = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	char *body = input.bytes, *head;
	const char *request = strsep(&body, "\n"), *header = strsep(&body, "\n");
	int ends[2];

	if (!body || !strchr(request, ' ') || *request == ' ' || strchr(request, '\r') ||
	    strchr(header, '\r') || strcasestr(header, "Content-Length") || strcasestr(header, "Expect") ||
	    !*header)
		return false;

	const size_t size = input.size - (size_t)(body - input.bytes);

	fuzz_require(asprintf(&head,
			      "%s HTTP/1.1\r\nConnection: close\r\nContent-Length: %zu\r\n%s\r\nHost: "
			      "localhost\r\n\r\n",
			      request, size, header) > 0);
	fuzz_require(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
	fuzz_require(MHD_add_connection(server->daemon, ends[1], (const void *)&peer, sizeof(peer)) ==
		     MHD_YES);
	send_all(ends[0], head, strlen(head));
	send_all(ends[0], body, size);
	free(head);

	const char *text = receive_message(ends[0], answer);
	const long code = text ? strtol(answer + strlen("HTTP/1.1"), NULL, 10) : 0;

	close(ends[0]);
	if (code == MHD_HTTP_INTERNAL_SERVER_ERROR)
		fuzz_fail(__FILE__, __LINE__, "no request is the daemon's fault", answer);
	if (text && *text && code >= 400 && strstr(answer, "nosniff")) {
		json_t *json = json_loads(text, 0, NULL);

		fuzz_require(json_string_length(json_object_get(json, "error")));
		json_decref(json);
	}
	return code / 100 == 2;
}

/* The bytes that base64 stands for go between two texts. */
static void seed_around(const char *before, const void *bytes, size_t size, const char *after)
{
	char *middle = cyc_base64_encode(bytes, size), *text;

	fuzz_require(middle && asprintf(&text, "%s%s%s", before, middle, after) > 0);
	fuzz_seed(text, strlen(text));
	free(middle);
	free(text);
}

static void prepare_requests(void)
{
	start_server();
	seed_around("POST " BOARD
		    "/jobs\nA: b\n{\"kind\":\"info\",\"elf\":{\"offset\":2,\"name\":\"a\",\"base64\":\"",
		    cyc_image_info(fuzz_image())->bytes, cyc_image_info(fuzz_image())->size, "\"}}");
}

/* A mock daemon on a loopback port of its own, which gives one answer. */
static struct {
	int listener;
	char url[64];
	int code;
	struct cyc_file body;
} mock;

static void *answer_once(void *unused)
{
	static char request[ANSWER_MAX + 1];
	const int fd = accept(mock.listener, NULL, NULL);

	fuzz_require(fd >= 0 && receive_message(fd, request));
	dprintf(fd, "HTTP/1.1 %d X\r\nContent-Length: %zu\r\n\r\n", mock.code, mock.body.size);
	send_all(fd, mock.body.bytes, mock.body.size);
	close(fd);
	return unused;
}

/* The input is a digit that picks the command, one that picks the HTTP status, and the body. */
static bool http_answer(struct cyc_file input)
{
	static const int codes[] = { 200, 401, 409, 503 };
	char names[][8] = { "boards", "info", "sample" }, remote[] = "--remote", board[] = "--board=b";
	const size_t command = fuzz_take(&input, 1) % CYC_COUNT(names);
	char *argv[] = { names[command], remote, mock.url, command ? board : NULL, NULL };
	struct cyc_file shown = { 0 };
	FILE *const nowhere = stdout;
	pthread_t thread;

	mock.code = codes[fuzz_take(&input, 1) % CYC_COUNT(codes)];
	mock.body = input;
	fuzz_require(pthread_create(&thread, NULL, answer_once, NULL) == 0);
	stdout = stderr = open_memstream(&shown.bytes, &shown.size);
	fuzz_require(stdout);

	const bool took = fuzz_took(fuzz_command(argv, false));

	fclose(stdout);
	stdout = stderr = nowhere;
	pthread_join(thread, NULL);
	fuzz_require(!strchr(shown.bytes, '\033') && (!took || mock.code == 200));
	free(shown.bytes);
	return took;
}

static void prepare_answers(void)
{
	struct cyc_address address;
	socklen_t size = sizeof(address.v4);

	signal(SIGPIPE, SIG_IGN);
	fuzz_must(cyc_address_parse("127.0.0.1:0", &address, &fuzz_err));
	mock.listener = socket(AF_INET, SOCK_STREAM, 0);
	fuzz_require(mock.listener >= 0 && bind(mock.listener, &address.any, size) == 0 &&
		     listen(mock.listener, 1) == 0 && getsockname(mock.listener, &address.any, &size) == 0);
	snprintf(mock.url, sizeof(mock.url), "%s", cyc_address_format(&address).text);
}

const struct fuzz_target fuzz_daemon_targets[] = {
	{ "configuration", configuration, 3000,
	  FUZZ_TEXTS("[daemon]\nlisten = [::1]:9763 ; why\nretention: 7d\ntoken_file = token\ndata-dir = \"a "
		     "b\"\n"
		     "[board a]\nprobe = cmsis-dap:E6\nelf = a.elf\nrate = 1k\nswo = 2M\noffset = -0x8000\n"
		     "[Board 'b']\nusb_path = 1-4\nap = 1\nclock = 168MHz\nspeed = 4M\ncore = 1\n",
		     "[board a]\r\nmeasure = f, A::g(int, int), \u201ca.c:1..2\u201d\r\nbudget = "
		     "f:max<=50us, g:max<=9\r\n"
		     "method = Halt\r\nallow_halt = yes\r\nopenocd_config = a.cfg, b.cfg # two\r\n"),
	  make_token },
	{ "job", job, 5000,
	  FUZZ_TEXTS("{\"kind\":\"measure\",\"what\":[\"f\",\"a..b\"],\"count\":10,\"method\":\"halt\","
		     "\"reset\":true}",
		     "{\"kind\":\"sample\",\"seconds\":0.25,\"rate_hz\":1e3,\"stacks\":true,\"clock_hz\":"
		     "16000000}",
		     "{\"kind\":\"irq\",\"what\":[\"6\"],\"trigger\":true,\"timeout_seconds\":10}") },
	{ "http-request", http_request, 600,
	  FUZZ_TEXTS(
		  "GET " BOARD
		  "/result?since=2023-11-14T22:00:00.5+01:00&until=1700000100&format=csv&by=line\nA: b\n",
		  "GET " BOARD
		  "/result?since=1699999999.5&until=2023-11-15T00:00:00Z&calls=yes&image=&format=cyc\nA: b\n",
		  "GET " BOARD "/images?since=-15m&until=now\nOrigin: http://localhost\n",
		  "HEAD /metrics\nHost: [::1]:1\n",
		  "GET /debug/pprof/profile?seconds=1&board=b\nSec-Fetch-Site: none\n",
		  "PUT " BOARD "/elf\nA: b\n\177ELF",
		  "POST " BOARD "/jobs?format=cyc&wait=1s&lease=\nA: "
		  "b\n{\"kind\":\"measure\",\"what\":[\"f\"],\"count\":9}",
		  "POST " BOARD "/lease?wait=0\nAuthorization: Bearer x\n",
		  "DELETE " BOARD "/jobs?id=%00%ff\nA: b\n"),
	  prepare_requests },
	{ "http-answer", http_answer, 300,
	  FUZZ_TEXTS("00{\"boards\":[{\"name\":\"a\\u001b\",\"state\":\"idle\",\"image\":{\"name\":\"a\","
		     "\"hash\":\"0\"},"
		     "\"error\":\"\\u001b\",\"timings\":[{\"name\":\"f\",\"error\":\"no\"}]}]}",
		     "10{\"event\":\"queued\",\"ahead\":1}\n\n{\"event\":\"end\",\"info\":{\"probe\":"
		     "\"\\u001b\",\"core\":"
		     "\"\\u001b\",\"clock_hz\":1,\"image\":{\"name\":\"\\u001b\"}}}\n",
		     "20{\"event\":\"started\",\"id\":\"ab\"}\n{\"event\":\"notice\",\"text\":\"\\u001b\"}\n"
		     "{\"event\":\"end\",\"error\":\"no\",\"exit_status\":2,\"recording\":\"U1FMaXRl\"}\n",
		     "21{\"error\":\"the token is wrong\"}"),
	  prepare_answers },
	{ 0 },
};
