/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Talks to a daemon. libcurl brings thirty libraries with it, which would double the start-up time of every
 * command, so it is loaded only here. */
#include "cli/remote/remote.h"

#if HAVE_REMOTE

#include "base/clock.h"
#include "base/json_reader.h"

#include <curl/curl.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#define POLL_MS 20
#define CONNECT_SECONDS 10L
/* A daemon sends a line every second. */
#define SILENCE_NS (60 * CYC_NS_PER_S)
#define MAX_ANSWER_BYTES (512U << 20)
#define MAX_ANSWER_VALUES 100000

/* clang-format off */
#define CURL_FUNCTIONS(X) \
	X(easy_init) X(easy_setopt) X(easy_getinfo) X(easy_strerror) X(easy_cleanup) \
	X(multi_init) X(multi_add_handle) X(multi_remove_handle) X(multi_perform) X(multi_poll) \
	X(multi_info_read) X(multi_cleanup) X(slist_append) X(slist_free_all)
/* clang-format on */

#define DECLARE(name) __typeof__(curl_##name) *(name);

struct cyc_remote_call {
	CURL_FUNCTIONS(DECLARE)
	const struct cyc_remote *remote;
	CURL *easy;
	CURLM *multi;
	struct curl_slist *headers;
	char problem[CURL_ERROR_SIZE];
	char *text; /* what has come and not been taken */
	size_t size;
	size_t capacity;
	size_t searched; /* for a newline */
	uint64_t heard_ns;
	curl_off_t sent;
	bool done;
	CURLcode result;
};

static bool find(void *library, const char *name, void *function)
{
	void *symbol = dlsym(library, name);

	memcpy(function, &symbol, sizeof(symbol));
	return symbol;
}

static int load(struct cyc_remote_call *call, struct cyc_error *err)
{
	void *library = dlopen("libcurl-gnutls.so.4", RTLD_LAZY);

	if (!library)
		library = dlopen("libcurl.so.4", RTLD_LAZY);
#define FIND(name) &&find(library, "curl_" #name, &call->name)
	if (library CURL_FUNCTIONS(FIND))
		return 0;
	return cyc_fail(err, CYC_UNSUPPORTED, "talking to a daemon needs libcurl 7.66 or later; install it");
}

static size_t receive(char *bytes, size_t one, size_t size, void *context)
{
	struct cyc_remote_call *call = context;
	size_t capacity = call->capacity ? call->capacity : 4096;

	(void)one;
	while (capacity < call->size + size)
		capacity *= 2;
	if (capacity > call->capacity) {
		char *text = capacity <= MAX_ANSWER_BYTES ? realloc(call->text, capacity) : NULL;

		if (!text)
			return 0;
		call->text = text;
		call->capacity = capacity;
	}
	memcpy(call->text + call->size, bytes, size);
	call->size += size;
	call->heard_ns = cyc_clock_now();
	return size;
}

/* A lease lasts as long as its socket, which the command that is run must not inherit. */
static int keep_socket_private(void *context, curl_socket_t fd, curlsocktype purpose)
{
	(void)context;
	(void)purpose;
	return fcntl(fd, F_SETFD, FD_CLOEXEC) == 0 ? CURL_SOCKOPT_OK : CURL_SOCKOPT_ERROR;
}

static bool set_up(struct cyc_remote_call *call, const struct cyc_remote_request *request)
{
	const struct cyc_remote *remote = call->remote;
	char url[sizeof(remote->base) + sizeof(struct cyc_route_text)];
	char authorization[sizeof(remote->token) + 32];
	CURL *easy = call->easy;

	snprintf(url, sizeof(url), "%s%s", remote->base, request->path);
	snprintf(authorization, sizeof(authorization), "Authorization:%s%s", *remote->token ? " Bearer " : "",
		 remote->token);
	call->headers = call->slist_append(NULL, authorization);
	if (!call->headers ||
	    !call->slist_append(call->headers, strcmp(request->method, "PUT") == 0
						       ? "Content-Type: application/octet-stream"
						       : "Content-Type: application/json"))
		return false;
	if (request->body) {
		call->easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->size);
		call->easy_setopt(easy, CURLOPT_POSTFIELDS, request->body);
	}
	if (strstr(url, "://127.0.0.1:") || strstr(url, "://localhost:") || strstr(url, "://[::1]:"))
		call->easy_setopt(easy, CURLOPT_NOPROXY, "*");
	if (getenv("CURL_CA_BUNDLE"))
		call->easy_setopt(easy, CURLOPT_CAINFO, getenv("CURL_CA_BUNDLE"));
	call->easy_setopt(easy, CURLOPT_HTTPHEADER, call->headers);
	call->easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
	call->easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
	call->easy_setopt(easy, CURLOPT_SOCKOPTFUNCTION, keep_socket_private);
	call->easy_setopt(easy, CURLOPT_ERRORBUFFER, call->problem);
	call->easy_setopt(easy, CURLOPT_WRITEFUNCTION, receive);
	call->easy_setopt(easy, CURLOPT_WRITEDATA, call);
	return !call->easy_setopt(easy, CURLOPT_URL, url) &&
	       !call->easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
}

int cyc_remote_call_open(const struct cyc_remote *remote, struct cyc_remote_request request,
			 struct cyc_remote_call **call, struct cyc_error *err)
{
	struct cyc_remote_call *made = calloc(1, sizeof(*made));
	const int status = made ? load(made, err) : cyc_fail_memory(err);

	if (status) {
		free(made);
		return status;
	}
	made->remote = remote;
	made->heard_ns = cyc_clock_now();
	made->easy = made->easy_init();
	made->multi = made->multi_init();
	if (!made->easy || !made->multi || !set_up(made, &request) ||
	    made->multi_add_handle(made->multi, made->easy)) {
		cyc_remote_call_close(made);
		return cyc_fail_memory(err);
	}
	*call = made;
	return 0;
}

void cyc_remote_call_close(struct cyc_remote_call *call)
{
	if (!call)
		return;
	call->multi_remove_handle(call->multi, call->easy);
	call->easy_cleanup(call->easy);
	call->multi_cleanup(call->multi);
	call->slist_free_all(call->headers);
	free(call->text);
	free(call);
}

static void exchange(struct cyc_remote_call *call)
{
	int running = 0;
	int left;
	curl_off_t sent = 0;

	call->multi_poll(call->multi, NULL, 0, POLL_MS, NULL);
	call->multi_perform(call->multi, &running);
	call->easy_getinfo(call->easy, CURLINFO_SIZE_UPLOAD_T, &sent);
	if (sent != call->sent)
		call->heard_ns = cyc_clock_now();
	call->sent = sent;

	const CURLMsg *message = running ? NULL : call->multi_info_read(call->multi, &left);

	call->done = !running || cyc_clock_now() - call->heard_ns > SILENCE_NS;
	call->result = message ? message->data.result : CURLE_OPERATION_TIMEDOUT;
}

static long code_of(const struct cyc_remote_call *call)
{
	long code = 0;

	call->easy_getinfo(call->easy, CURLINFO_RESPONSE_CODE, &code);
	return code;
}

static int fail_foreign(const struct cyc_remote_call *call, struct cyc_error *err)
{
	return cyc_fail(err, CYC_NO_PROBE,
			"%s does not answer as cyccntd does (HTTP status %ld); check the URL",
			call->remote->base, code_of(call));
}

/* Once the answer is over: why it is no success, or 0. */
static int judge(const struct cyc_remote_call *call, struct cyc_error *err)
{
	const long code = code_of(call);

	if (call->result == CURLE_WRITE_ERROR)
		return cyc_fail(err, CYC_NO_PROBE,
				"the answer from %s is larger than memory or the limit of %u MiB",
				call->remote->base, MAX_ANSWER_BYTES >> 20);
	if (code / 100 == 2 && call->result)
		return cyc_fail(err, CYC_NO_PROBE, "the connection to the daemon at %s was lost",
				call->remote->base);
	if (call->result == CURLE_COULDNT_CONNECT)
		return cyc_fail(err, CYC_NO_PROBE,
				"cannot reach a daemon at %s: nothing takes the connection; start cyccntd "
				"there, or give its address with --remote URL",
				call->remote->base);
	if (!code)
		return cyc_fail(err, CYC_NO_PROBE, "cannot reach a daemon at %s: %s", call->remote->base,
				*call->problem ? call->problem : call->easy_strerror(call->result));
	if (code / 100 == 2)
		return 0;

	json_t *answer = cyc_json_read(call->text, call->size, MAX_ANSWER_VALUES, 0, NULL);

	if (*cyc_member_text(answer, "error"))
		cyc_error_set(err, code >= 500 || code == 409 ? CYC_UNSUPPORTED : CYC_INVALID, "%s%s",
			      cyc_member_text(answer, "error"),
			      code == 401 ? "; give it with --token-file FILE, or in CYCCNT_TOKEN" : "");
	else
		fail_foreign(call, err);
	json_decref(answer);
	return err->status;
}

int cyc_remote_ask(const struct cyc_remote *remote, struct cyc_remote_request request, json_t **answer,
		   struct cyc_error *err)
{
	struct cyc_remote_call *call = NULL;
	int status = cyc_remote_call_open(remote, request, &call, err);

	while (!status && !call->done)
		exchange(call);
	if (!status)
		status = judge(call, err);
	if (!status && answer &&
	    !(*answer = cyc_json_read(call->text, call->size, MAX_ANSWER_VALUES, 0, NULL)))
		status = fail_foreign(call, err);
	cyc_remote_call_close(call);
	return status;
}

/* The length of the first whole line with its newline, or 0. */
static size_t find_line(struct cyc_remote_call *call)
{
	if (code_of(call) / 100 != 2 || call->searched == call->size)
		return 0;

	const char *end = memchr(call->text + call->searched, '\n', call->size - call->searched);

	call->searched = end ? 0 : call->size;
	return end ? (size_t)(end + 1 - call->text) : 0;
}

int cyc_remote_call_next(struct cyc_remote_call *call, json_t **line, struct cyc_error *err)
{
	const size_t length = find_line(call);

	*line = length > 1 ? cyc_json_read(call->text, length, MAX_ANSWER_VALUES, 0, NULL) : NULL;
	if (length) {
		call->size -= length;
		memmove(call->text, call->text + length, call->size);
		return *line || length == 1 ? 0 : fail_foreign(call, err);
	}
	if (call->done)
		return judge(call, err) ? err->status : fail_foreign(call, err);
	exchange(call);
	return 0;
}

#else

static int refuse(struct cyc_error *err)
{
	return cyc_fail(err, CYC_UNSUPPORTED,
			"this build of cyccnt cannot talk to a daemon: it lacks libcurl");
}

int cyc_remote_ask(const struct cyc_remote *remote, struct cyc_remote_request request, json_t **answer,
		   struct cyc_error *err)
{
	(void)remote, (void)request, (void)answer;
	return refuse(err);
}

int cyc_remote_call_open(const struct cyc_remote *remote, struct cyc_remote_request request,
			 struct cyc_remote_call **call, struct cyc_error *err)
{
	(void)remote, (void)request, (void)call;
	return refuse(err);
}

void cyc_remote_call_close(struct cyc_remote_call *call)
{
	(void)call;
}

int cyc_remote_call_next(struct cyc_remote_call *call, json_t **line, struct cyc_error *err)
{
	(void)call, (void)line;
	return refuse(err);
}

#endif
