/*
 * The JSON report, which docs/report.schema.json describes. Each part writes its keys into the
 * outermost object. To add one, list it in json_report.c.
 */
#pragma once

#include "analysis/analysis.h"
#include "output/json/writer.h"

void json_report(struct json *json, const struct analysis *analysis);

void json_captures(struct json *json, const struct analysis *analysis);
void json_phases(struct json *json, const struct analysis *analysis);
void json_cycles(struct json *json, const struct analysis *analysis);
void json_jvms(struct json *json, const struct analysis *analysis);
void json_profile(struct json *json, const struct analysis *analysis);
void json_java(struct json *json, const struct analysis *analysis);
void json_quality(struct json *json, const struct analysis *analysis);

/* The keys "pid", "tid" and "thread". */
void json_thread_keys(struct json *json, const struct catalog *catalog, u32 thread);
/* Those, and "worker". */
void json_worker_keys(struct json *json, const struct catalog *catalog, struct worker worker);
/* The keys "function", "object", "file" and "line". */
void json_frame_keys(struct json *json, const struct catalog *catalog, u32 frame);
/* An array of frames, the leaf first. */
void json_stack(struct json *json, const char *key, const struct catalog *catalog, u32 stack);
/* The keys "min_ns", "p50_ns", "p99_ns" and "max_ns". */
void json_distribution_keys(struct json *json, const struct distribution *durations);
/* The keys "min", "avg", "max", "diff" and "sum". */
void json_spread_keys(struct json *json, const struct spread *spread);

void json_findings(struct json *json, const struct analysis *analysis);
void json_split_keys(struct json *json, const struct run *run, const struct time_split *split);
