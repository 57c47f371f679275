/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_JOB_REQUEST_JSON_H
#define CYC_JOB_REQUEST_JSON_H

#include "job/request.h"

#include <jansson.h>

/* A request as one JSON object (docs/daemon.md). What is left out has its default. */

/* The caller frees json with json_decref(). A write to the target's memory has no JSON form. */
int cyc_request_to_json(const struct cyc_request *request, json_t **json, struct cyc_error *err);

/* Refuses an unknown key, a wrong type and a number out of range. The request's strings point into json. */
int cyc_request_from_json(json_t *json, struct cyc_request *request, struct cyc_error *err);

#endif
