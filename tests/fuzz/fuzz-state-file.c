/* The state file: whatever memory is accepted, the evaluator must bear it. */
#include "fuzz.h"
#include "node.h"

#include "daemon/health/evaluate.h"
#include "daemon/health/state-file.h"

#define BOOT_ID "00000000-0000-0000-0000-000000000000"

static void evaluate(json_t *memory)
{
	struct survey survey = { (struct inventory *)fixed_inventory(), json_object(),
				 .driver_loaded = true };
	struct config *config = config_new();
	struct health_input input = { &survey, config, 5000, 30000, 100000, 100000 };
	struct sample sample = { .readings = (json_t *)fixed_readings(NULL, survey.inventory->gpus),
				 .answered = true };
	json_t *problems, *inventory;
	struct error err;

	evaluate_observation(
		memory, &input,
		&(struct observation){ survey.inventory->gpus, &sample, TIMING_PROMPT, 20, true });
	problems = evaluate_problems(memory, &input, NULL);
	inventory = json_pack("{so}", "problems", problems);
	assert(fields_validate(inventory_fields, inventory, &err) == 0);
	json_decref(inventory);
	json_decref((json_t *)survey.cards);
	config_free(config);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct buffer text = { 0 };
	json_t *memory = NULL;
	struct error err = { "" };

	buffer_add(&text, data, size);
	if (state_file_parse(buffer_text(&text), size, BOOT_ID, &memory, &err) < 0)
		assert(*err.message && !memory);
	if (memory)
		evaluate(memory);
	json_decref(memory);
	buffer_free(&text);
	return 0;
}
