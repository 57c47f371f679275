/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A board's queue of jobs and leases. */
#include "daemon/board.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

/* A client that does not read loses notices and progress, never the outcome. */
#define MAX_UNREAD_BYTES (1U << 20)

int cyc_ticket_new(enum cyc_ticket_kind kind, struct cyc_ticket **ticket, struct cyc_error *err)
{
	uint8_t bytes[CYC_TICKET_ID_SIZE / 2];

	if (getrandom(bytes, sizeof(bytes), 0) != (ssize_t)sizeof(bytes))
		return cyc_fail(err, CYC_SYSTEM, "the kernel gave no random numbers");
	*ticket = calloc(1, sizeof(**ticket));
	if (!*ticket)
		return cyc_fail_memory(err);
	(*ticket)->kind = kind;
	(*ticket)->give_up_ns = cyc_clock_now() + CYC_MAX_WAIT_NS;
	for (size_t i = 0; i < sizeof(bytes); i++)
		snprintf((*ticket)->id + 2 * i, 3, "%02x", bytes[i]);
	return 0;
}

void cyc_ticket_free(struct cyc_ticket *ticket)
{
	if (!ticket)
		return;
	json_decref(ticket->body);
	cyc_image_unref(ticket->image);
	free(ticket->said);
	free(ticket->result);
	free(ticket);
}

static const char *disturbing_option(const struct cyc_request *request)
{
	if (request->method == CYC_METHOD_HALT)
		return "--method halt";
	return request->kind == CYC_JOB_SAMPLE && request->sample.stacks
		       ? "--stacks"
		       : cyc_request_halting_option(request);
}

int cyc_request_permitted(const struct cyc_request *request, const struct cyc_board_config *config,
			  struct cyc_error *err)
{
	if (config->allow_halt || !disturbing_option(request))
		return 0;
	return cyc_fail(err, CYC_UNSUPPORTED,
			"%s disturbs the firmware, which board %s does not allow; leave it out, or set "
			"'allow_halt = yes' in the daemon's configuration",
			disturbing_option(request), config->name);
}

json_t *cyc_ticket_outcome(int status, const struct cyc_error *err)
{
	char text[CYC_ERROR_MAX];

	if (status >= 0)
		return json_pack("{ss}", "event", "end");
	cyc_text_copy(text, sizeof(text), err->message);
	return json_pack("{ss ss si}", "event", "end", "error", cyc_text_clean_lines(text), "exit_status",
			 status == CYC_INVALID ? 2 : 3);
}

/* Takes line. */
static char *as_text(json_t *line)
{
	char *text = line ? json_dumps(line, JSON_COMPACT | JSON_REAL_PRECISION(15)) : NULL;

	json_decref(line);
	return text;
}

/* The functions from here to cyc_ticket_queue() need the lock. This one takes text. */
static void append(struct cyc_board *board, struct cyc_ticket *ticket, char *text)
{
	const size_t size = text ? strlen(text) : 0;
	char *said = text ? realloc(ticket->said, ticket->said_size + size + 2) : NULL;

	if (said) {
		memcpy(stpcpy(said + ticket->said_size, text), "\n", 2);
		ticket->said = said;
		ticket->said_size += size + 1;
	}
	free(text);
	pthread_cond_broadcast(&board->changed);
}

static void dequeue(struct cyc_board *board, struct cyc_ticket *ticket)
{
	struct cyc_ticket **link = &board->tickets;

	while (*link != ticket)
		link = &(*link)->next;
	*link = ticket->next;
	ticket->ended = true;
}

static size_t count_ahead(const struct cyc_board *board, const struct cyc_ticket *ticket)
{
	size_t count = 0;

	for (const struct cyc_ticket *other = board->tickets; other != ticket; other = other->next) {
		if (other->running && strcmp(other->id, ticket->lease) == 0)
			return 0;
		count++;
	}
	return count;
}

static void follow_queue(struct cyc_board *board, struct cyc_ticket *ticket)
{
	const size_t ahead = count_ahead(board, ticket);
	const bool is_late = ahead && cyc_clock_now() >= ticket->give_up_ns;
	struct cyc_error err;

	if (is_late || ticket->stop || board->stopping) {
		if (is_late)
			cyc_error_set(&err, CYC_BUSY, "board %s is still %s; --wait DURATION waits longer",
				      board->name, board->figures.state == CYC_BOARD_LENT ? "lent" : "busy");
		else
			cyc_error_set(&err, CYC_BUSY, "%s before the turn on board %s came",
				      ticket->stop ? "cancelled" : "the daemon released the board",
				      board->name);
		append(board, ticket, as_text(cyc_ticket_outcome(CYC_BUSY, &err)));
		dequeue(board, ticket);
	} else if (ahead != ticket->told_ahead) {
		ticket->told_ahead = ahead;
		append(board, ticket,
		       as_text(json_pack("{ss ss sI}", "event", "queued", "id", ticket->id, "ahead",
					 (json_int_t)ahead)));
	}
}

int cyc_ticket_queue(struct cyc_board *board, struct cyc_ticket *ticket, struct cyc_error *err)
{
	struct cyc_ticket **link = &board->tickets;
	size_t waiting = 0;

	pthread_mutex_lock(&board->lock);
	for (; *link; link = &(*link)->next)
		waiting += !(*link)->running && !*(*link)->lease == !*ticket->lease;

	/* A full queue must not shut out the jobs of the lease that it waits for. */
	const int status =
		waiting >= CYC_MAX_QUEUE
			? cyc_fail(err, CYC_BUSY, "%d jobs wait for board %s already; try again later",
				   CYC_MAX_QUEUE, board->name)
			: cyc_request_permitted(&ticket->request, board->config, err);

	if (!status) {
		*link = ticket;
		pthread_cond_broadcast(&board->changed);
	}
	pthread_mutex_unlock(&board->lock);
	return status;
}

char *cyc_ticket_listen(struct cyc_board *board, struct cyc_ticket *ticket, uint64_t deadline_ns, bool *ended)
{
	pthread_mutex_lock(&board->lock);
	do {
		if (!ticket->running && !ticket->ended)
			follow_queue(board, ticket);
	} while (!ticket->said && !ticket->ended && cyc_board_wait(board, deadline_ns));

	char *said = ticket->said;

	ticket->said = NULL;
	ticket->said_size = 0;
	*ended = ticket->ended;
	pthread_mutex_unlock(&board->lock);
	return said;
}

void cyc_ticket_leave(struct cyc_board *board, struct cyc_ticket *ticket)
{
	pthread_mutex_lock(&board->lock);
	if (!ticket->running && !ticket->ended)
		dequeue(board, ticket);

	const bool ended = ticket->ended;

	ticket->abandoned = true;
	ticket->stop = true;
	pthread_cond_broadcast(&board->changed);
	pthread_mutex_unlock(&board->lock);
	if (ended)
		cyc_ticket_free(ticket);
}

bool cyc_ticket_cancel(struct cyc_board *board, bool is_lease, const char *id)
{
	pthread_mutex_lock(&board->lock);

	struct cyc_ticket *ticket = board->tickets;

	while (ticket && ((ticket->kind == CYC_TICKET_LEASE) != is_lease ||
			  !(*id ? strcmp(ticket->id, id) == 0 : is_lease && ticket->running)))
		ticket = ticket->next;
	if (ticket)
		ticket->stop = true;
	pthread_cond_broadcast(&board->changed);
	pthread_mutex_unlock(&board->lock);
	return ticket;
}

struct cyc_ticket *cyc_ticket_take(struct cyc_board *board, const char *lease, uint64_t deadline_ns)
{
	struct cyc_ticket *ticket;

	pthread_mutex_lock(&board->lock);
	for (bool again = true;; again = false) {
		ticket = board->tickets;
		while (ticket &&
		       (ticket->running || ticket->stop || (lease && strcmp(ticket->lease, lease) != 0)))
			ticket = ticket->next;
		if (ticket || !again || board->stopping || !cyc_board_wait(board, deadline_ns))
			break;
	}
	if (ticket)
		ticket->running = true;
	pthread_mutex_unlock(&board->lock);
	return ticket;
}

void cyc_ticket_say(struct cyc_board *board, struct cyc_ticket *ticket, json_t *line)
{
	char *text = as_text(line);

	pthread_mutex_lock(&board->lock);
	if (ticket->said_size < MAX_UNREAD_BYTES)
		append(board, ticket, text);
	else
		free(text);
	pthread_mutex_unlock(&board->lock);
}

/* Adds a last member to the text of an object, and takes that text. */
static char *with_result(char *object, const char *result)
{
	char *text;

	if (!object || !result)
		return object;
	if (asprintf(&text, "%.*s,\"result\":%s}", (int)strlen(object) - 1, object, result) < 0)
		text = NULL;
	free(object);
	return text;
}

void cyc_ticket_end(struct cyc_board *board, struct cyc_ticket *ticket, json_t *line)
{
	char *text = with_result(as_text(line), ticket->result);

	pthread_mutex_lock(&board->lock);
	append(board, ticket, text);
	dequeue(board, ticket);

	const bool abandoned = ticket->abandoned;

	pthread_mutex_unlock(&board->lock);
	if (abandoned)
		cyc_ticket_free(ticket);
}
