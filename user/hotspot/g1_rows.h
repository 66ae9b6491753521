/* How G1 arranges its times in its log. Rows that a release has no field for are left out. */
#pragma once

#include "hotspot/releases.h"

enum g1_row_kind {
	G1_ROW_END,
	G1_ROW_GROUP,	/* The sum of the G1_ADDS rows below it. */
	G1_ROW_TIME,	/* The sum of its fields. */
	G1_ROW_COUNT,	/* Its field. */
	G1_ROW_WORKERS, /* The array with its title, or the one that its field points at. */
	G1_ROW_ROOTS,	/* The arrays that follow Ext Root Scanning's, up to one with a row. */
	G1_ROW_WEAK,	/* The arrays that follow its field. */
	G1_ROW_OTHER,	/* The pause, less the outermost rows and the G1_ACCOUNTED ones. */
};

enum g1_row_flags {
	G1_ADDS = 1,
	G1_ACCOUNTED = 2,
	G1_IF_POSITIVE = 4,
	G1_INSTANT = 8,
};

struct g1_row {
	enum g1_row_kind kind;
	u8 depth;
	u8 detail;
	const char *title;
	u8 flags;
	enum g1_field fields[2];
	u8 since; /* The releases that it is for, where its field or title does not tell. */
	u8 until;
};

extern const struct g1_row g1_rows[];
