/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/probe/usb.h"

#include "base/clock.h"

#include <math.h>
#include <string.h>

#define RETRY_NS 1e6

struct transfer {
	struct sim_client *client;
	uint64_t id;
	uint32_t endpoint, length, actual;
	int status;
	double time; /* when it was submitted; once done, when the host learns so */
	uint8_t bytes[];
};

struct answer {
	double ready;
	size_t size, sent;
	bool ends;
	uint8_t bytes[];
};

static const struct sim_config *config_of(const struct sim_usb *usb)
{
	return &usb->port->board->config;
}

static double one_way(const struct sim_usb *usb)
{
	return (double)config_of(usb)->latency / 2;
}

double sim_usb_now(const struct sim_usb *usb)
{
	return (double)(int64_t)(cyc_clock_now() - usb->epoch);
}

void sim_usb_open(struct sim_usb *usb, struct sim_port *port, const struct sim_firmware *firmware)
{
	*usb = (struct sim_usb){ .port = port, .epoch = usb->epoch };
	sim_device_describe(&usb->device, config_of(usb));
	usb->firmware = firmware;
	usb->probe = g_malloc0(usb->firmware->size);
}

void sim_usb_close(struct sim_usb *usb)
{
	GQueue *queues[] = { &usb->out, &usb->in, &usb->swo, &usb->answers, &usb->done };

	for (size_t i = 0; i < CYC_COUNT(queues); i++)
		g_queue_clear_full(queues[i], g_free);
	g_free(usb->probe);
	usb->probe = NULL;
	usb->firmware = NULL;
	usb->owner = NULL;
	if (usb->port)
		usb->port->swo.active = false;
}

void sim_usb_reset(struct sim_usb *usb)
{
	g_queue_clear_full(&usb->answers, g_free);
	if (usb->firmware->reset)
		usb->firmware->reset(usb);
}

int sim_usb_claim(struct sim_usb *usb, struct sim_client *client)
{
	if (config_of(usb)->access == SIM_ACCESS_HELD || (usb->owner && usb->owner != client))
		return -EBUSY;
	usb->owner = client;
	return 0;
}

static void complete(struct sim_usb *usb, struct transfer *transfer, int status, double time)
{
	GList *before = usb->done.tail;

	transfer->status = status;
	transfer->time = time;
	while (before && ((struct transfer *)before->data)->time > time)
		before = before->prev;
	g_queue_insert_after(&usb->done, before, transfer);
}

/* Moves answers into the transfers that wait for them, packet by packet. */
static void match_answers(struct sim_usb *usb)
{
	size_t packet = usb->device.endpoint_size;
	struct transfer *transfer;
	struct answer *answer;

	while ((transfer = g_queue_peek_head(&usb->in)) && (answer = g_queue_peek_head(&usb->answers))) {
		size_t size = CYC_MIN(answer->size - answer->sent, packet),
		       room = transfer->length - transfer->actual;
		double leaves = fmax(fmax(answer->ready, transfer->time), usb->next_in);

		memcpy(transfer->bytes + transfer->actual, answer->bytes + answer->sent, CYC_MIN(size, room));
		transfer->actual += (uint32_t)CYC_MIN(size, room);
		answer->sent += size;
		usb->next_in = leaves + (double)usb->device.interval;

		bool answered = answer->sent == answer->size;

		if (size < packet || size >= room || (answered && answer->ends))
			complete(usb, g_queue_pop_head(&usb->in), size > room ? -EOVERFLOW : 0,
				 leaves + one_way(usb));
		if (answered && usb->answers.length >= config_of(usb)->packet_count)
			usb->out_resumed = leaves;
		if (answered)
			g_free(g_queue_pop_head(&usb->answers));
	}
}

void sim_usb_answer(struct sim_usb *usb, const uint8_t *bytes, size_t size, bool ends)
{
	struct answer *answer = g_malloc(sizeof(*answer) + size);

	*answer = (struct answer){ .ready = usb->port->ns, .size = size, .ends = ends };
	memcpy(answer->bytes, bytes, size);
	g_queue_push_tail(&usb->answers, answer);
	match_answers(usb);
}

bool sim_usb_garbles(struct sim_usb *usb)
{
	bool garbles = sim_chance(&usb->port->random, config_of(usb)->garble);

	usb->port->board->truth.counts[SIM_GARBLED] += garbles;
	return garbles;
}

static bool carries_answer(const struct transfer *transfer)
{
	return transfer->endpoint == SIM_IN_ENDPOINT && transfer->actual;
}

bool sim_usb_has_unread_answer(const struct sim_usb *usb)
{
	for (const GList *link = usb->done.head; link; link = link->next)
		if (carries_answer(link->data))
			return true;
	return usb->answers.length;
}

/* A round trip begins with a packet that the host sends after it has collected every earlier answer. This
 * goes by what the program has seen, not by time, so that a busy host does not change the count. */
static bool nothing_in_flight(const struct sim_usb *usb, const struct sim_client *client, uint64_t reaped)
{
	return !usb->out.length && !sim_usb_has_unread_answer(usb) && reaped >= client->last_answer;
}

static void answer_control(struct sim_usb *usb, struct transfer *transfer, const uint8_t *setup)
{
	uint8_t answer[256];
	int size = transfer->length < 8 ? -1 : sim_device_control(&usb->device, setup, answer);

	transfer->actual = size < 0 ? 0 : CYC_MIN((uint32_t)size, transfer->length - 8);
	memcpy(transfer->bytes, answer, transfer->actual);
	complete(usb, transfer, size < 0 ? -EPIPE : 0, transfer->time + 2 * one_way(usb));
}

void sim_usb_submit(struct sim_usb *usb, struct sim_client *client, const struct sim_message *message,
		    const uint8_t *payload)
{
	uint32_t length = CYC_MIN(message->length, SIM_MAX_PAYLOAD), endpoint = message->endpoint;
	struct transfer *transfer = g_malloc(sizeof(*transfer) + length + 1);

	*transfer = (struct transfer){ client, message->id, endpoint, length,
				       .time = (double)(int64_t)(message->time - usb->epoch) };
	if (!endpoint) {
		answer_control(usb, transfer, payload);
	} else if (sim_usb_claim(usb, client)) {
		complete(usb, transfer, -EBUSY, transfer->time);
	} else if (endpoint == usb->device.out_endpoint) {
		usb->port->board->truth.counts[SIM_ROUND_TRIPS] +=
			nothing_in_flight(usb, client, message->reaped);
		memcpy(transfer->bytes, payload, length);
		transfer->time +=
			(double)cyc_random_below(&usb->port->random, config_of(usb)->latency_jitter);
		g_queue_push_tail(&usb->out, transfer);
	} else if (endpoint == SIM_IN_ENDPOINT) {
		g_queue_push_tail(&usb->in, transfer);
		match_answers(usb);
	} else if (endpoint == usb->device.swo_endpoint) {
		g_queue_push_tail(&usb->swo, transfer);
	} else {
		complete(usb, transfer, -ENOENT, transfer->time);
	}
}

void sim_usb_discard(struct sim_usb *usb, struct sim_client *client, uint64_t id)
{
	GQueue *queues[] = { &usb->out, &usb->in, &usb->swo };

	for (size_t i = 0; i < CYC_COUNT(queues); i++) {
		for (GList *link = queues[i]->head; link; link = link->next) {
			struct transfer *transfer = link->data;

			if (transfer->client == client && transfer->id == id) {
				g_queue_delete_link(queues[i], link);
				complete(usb, transfer, -ENOENT, sim_usb_now(usb));
				return;
			}
		}
	}
}

/* The simulation runs ahead of the host, so an answer may sit in a transfer that it has not reached yet. */
static void take_back(struct sim_usb *usb, const struct transfer *transfer)
{
	struct answer *answer = g_malloc(sizeof(*answer) + transfer->actual);

	*answer = (struct answer){ .ready = transfer->time - one_way(usb), .size = transfer->actual };
	memcpy(answer->bytes, transfer->bytes, transfer->actual);
	g_queue_push_head(&usb->answers, answer);
}

void sim_usb_forget(struct sim_usb *usb, struct sim_client *client)
{
	GQueue *queues[] = { &usb->out, &usb->in, &usb->swo, &usb->done };

	for (size_t i = 0; i < CYC_COUNT(queues); i++) {
		for (GList *link = queues[i]->tail, *previous; link; link = previous) {
			struct transfer *transfer = link->data;

			previous = link->prev;
			if (transfer->client != client)
				continue;
			if (queues[i] == &usb->done && carries_answer(transfer))
				take_back(usb, transfer);
			g_queue_delete_link(queues[i], link);
			g_free(transfer);
		}
	}
	if (usb->owner == client)
		usb->owner = NULL;
}

double sim_usb_next_arrival(const struct sim_usb *usb)
{
	const struct transfer *transfer = usb->out.head ? usb->out.head->data : NULL;

	/* With every buffer taken, the probe refuses packets until the host reads an answer. */
	if (!transfer || usb->answers.length >= config_of(usb)->packet_count)
		return INFINITY;
	return fmax(fmax(transfer->time + one_way(usb), usb->next_out), usb->out_resumed);
}

void sim_usb_process(struct sim_usb *usb)
{
	double arrival = sim_usb_next_arrival(usb);
	struct transfer *transfer = g_queue_pop_head(&usb->out);
	size_t size = transfer->length, sent = 0;
	uint8_t *bytes = g_memdup2(transfer->bytes, size + 1);

	usb->port->ns = fmax(usb->port->ns, arrival);
	usb->next_out = arrival + (double)usb->device.interval;
	transfer->actual = transfer->length;
	complete(usb, transfer, 0, arrival);
	do {
		size_t packet = CYC_MIN(size - sent, usb->device.endpoint_size);

		usb->firmware->receive(usb, bytes + sent, packet);
		sent += packet;
	} while (sent < size);
	g_free(bytes);
}

static void stream_swo(struct sim_usb *usb)
{
	struct sim_port *port = usb->port;
	struct transfer *transfer;

	while ((transfer = g_queue_peek_head(&usb->swo))) {
		transfer->actual =
			(uint32_t)usb->firmware->take_trace(usb, transfer->bytes, transfer->length);
		if (!transfer->actual)
			return;
		complete(usb, g_queue_pop_head(&usb->swo), 0, fmax(port->ns, transfer->time) + one_way(usb));
	}
}

double sim_usb_deliver(struct sim_usb *usb)
{
	struct transfer *transfer;
	double now = sim_usb_now(usb);

	stream_swo(usb);
	while ((transfer = g_queue_peek_head(&usb->done)) && transfer->time <= now) {
		struct sim_client *client = transfer->client;
		struct sim_message message = { .type = SIM_SUBMIT,
					       .status = transfer->status,
					       .id = transfer->id,
					       .length = transfer->actual };
		size_t size = transfer->endpoint == usb->device.out_endpoint ? 0 : transfer->actual;

		if (sim_socket_send(client->fd, message, transfer->bytes, size, MSG_DONTWAIT) < 0)
			return now + RETRY_NS;
		client->completions++;
		if (carries_answer(transfer))
			client->last_answer = client->completions;
		g_free(g_queue_pop_head(&usb->done));
	}
	return transfer ? transfer->time : INFINITY;
}

void sim_usb_slip(struct sim_usb *usb, double ns)
{
	GQueue *queues[] = { &usb->out, &usb->in, &usb->swo, &usb->done };

	usb->epoch += (uint64_t)ns;
	for (size_t i = 0; i < CYC_COUNT(queues); i++)
		for (GList *link = queues[i]->head; link; link = link->next)
			((struct transfer *)link->data)->time -= ns;
}
