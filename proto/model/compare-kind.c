#include "proto/model/compare-kind.h"

#include "proto/util/hash.h"
#include "proto/util/json.h"
#include "proto/wire/protocol.h"

#include <inttypes.h>

void kind_add_model(struct buffer *out, const struct gpu *card)
{
	buffer_printf(out, "%s 0x%04llx",
		      *card->target.processor ? card->target.processor : "unknown",
		      json_get_int(card->json, "chip_id", 0));
}

const struct gpu *kind_main_card(const struct inventory *inventory)
{
	json_t *counts = json_object();
	const struct gpu *best = NULL;
	struct buffer model = { 0 };
	json_int_t best_score = 0;

	for (size_t i = 0; i < inventory->gpu_count; i++) {
		const struct gpu *card = &inventory->gpus[i];
		json_int_t score = json_get_bool(card->json, "integrated") ? 0 : GPUS_MAX;

		if (card->physical != i)
			continue;
		model.len = 0;
		kind_add_model(&model, card);
		score = json_get_int(counts, buffer_text(&model), score) + 1;
		json_put(counts, buffer_text(&model), json_integer(score));
		if (score > best_score) {
			best = card;
			best_score = score;
		}
	}
	buffer_free(&model);
	json_decref(counts);
	return best;
}

/* The number of cards comes first, so that a node with more of them sorts later. */
void kind_add_layout(struct buffer *out, const struct inventory *inventory)
{
	struct buffer models = { 0 };
	size_t count = 0;

	for (size_t i = 0; i < inventory->gpu_count; i++) {
		if (inventory->gpus[i].physical == i) {
			kind_add_model(&models, &inventory->gpus[i]);
			count++;
		}
	}
	buffer_printf(out, "%zu %" PRIx64, count, hash_bytes(models.data, models.len));
	buffer_free(&models);
}
