#include "random.h"
#include "unit.h"

#include "daemon/monitor/jobs/job-id.h"
#include "proto/util/buffer.h"

#define HEX "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define POD "74c13223-5a00-11e9-b385-42010a80018d"
#define POD_IN_SLICE "74c13223_5a00_11e9_b385_42010a80018d"
#define SLUID "sEKNKTV3WPV500"
#define USERS_OWN "/user.slice/user-1000.slice/user@1000.service"

static const struct example {
	const char *path, *kind, *id;
} examples[] = {
	{ "/slurm/uid_1000/job_42/step_0/task_1", "slurm", "42" },
	{ "/slurm_gpu01/uid_0/job_7/step_extern", "slurm", "7" },
	{ "/system.slice/slurmstepd.scope/job_42/step_batch/user/task_0", "slurm", "42" },
	{ "/system.slice/gpu01_slurmstepd.scope/job_42/step_0/user", "slurm", "42" },
	{ "/hpc.slice/slurmstepd.scope/" SLUID "/step_0/user/task_0", "slurm", SLUID },
	{ "/pbs_jobs.service/jobid/123.server", "pbs", "123.server" },
	{ "/pbspro.service/jobid/123[4].server.example.org", "pbs", "123[4].server.example.org" },
	{ "/pbs_jobs.service/jobs/123.1/1", "pbs", "123.1" },
	{ "/pbspro/123.server", "pbs", "123.server" },
	{ "/kubepods/pod" POD "/" HEX, "kubernetes", POD },
	{ "/kubepods/besteffort/pod" POD "/" HEX, "kubernetes", POD },
	{ "/kubepods.slice/kubepods-pod" POD_IN_SLICE ".slice/docker-" HEX ".scope", "kubernetes",
	  POD },
	{ "/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod" POD_IN_SLICE
	  ".slice/crio-" HEX ".scope",
	  "kubernetes", POD },
	{ "/kubepods.slice/kubepods-besteffort.slice/kubepods-besteffort-pod" POD_IN_SLICE
	  ".slice/cri-containerd-" HEX ".scope",
	  "kubernetes", POD },
	{ "/docker/" HEX, "docker", HEX },
	{ "/system.slice/docker-" HEX ".scope", "docker", HEX },
	{ "/machine.slice/libpod-" HEX ".scope/container", "podman", HEX },
	{ "/machine.slice/machine-libpod_pod_" HEX ".slice/libpod-" HEX ".scope", "podman", HEX },
	{ "/libpod_parent/libpod-" HEX, "podman", HEX },
	{ "/libpod_parent/" HEX "/libpod-" HEX, "podman", HEX },
	{ "/system.slice/ollama.service", "systemd", "ollama.service" },
	{ "/system.slice/_cpu.service", "systemd", "cpu.service" },
	{ "/user.slice/user-1000.slice/session-3.scope", "systemd", "session-3.scope" },
	{ USERS_OWN "/app.slice/a.service", "systemd", "user@1000.service" },
	{ "/system.slice/slurmstepd.scope/system", "systemd", "slurmstepd.scope" },
	{ "/system.slice/docker-12ab.scope", "systemd", "docker-12ab.scope" },
	{ "/machine.slice/libpod-conmon-" HEX ".scope", "systemd", "libpod-conmon-" HEX ".scope" },
	{ "/machine.slice/machine-a_slurmstepd.scope/job_1", "systemd",
	  "machine-a_slurmstepd.scope" },
};

static void check_job(const char *text, const struct example *expected)
{
	struct job_id job;

	ck_assert_msg(job_id_from_cgroups(text, &job), "no job in %s", text);
	ck_assert_msg(!strcmp(job.kind, expected->kind) && !strcmp(job.id, expected->id),
		      "%s %s in %s", job.kind, job.id, text);
}

START_TEST(test_layouts)
{
	struct buffer text = { 0 };

	buffer_printf(&text, "0::%s\n", examples[_i].path);
	check_job(buffer_text(&text), &examples[_i]);
	buffer_free(&text);
}
END_TEST

START_TEST(test_no_job)
{
	static const char *const texts[] = { "",
					     "0::/\n",
					     "0::/system.slice\n",
					     "0::/../../system.slice/a.service\n",
					     "0::/mine/a.service\n",
					     "3:freezer:/slurm/uid_1/job_x\n",
					     "3:freezer:/slurmy/uid_1/job_1\n",
					     "/slurm/uid_1/job_1\n" };
	struct job_id job;

	array_foreach(text, texts)
		ck_assert_msg(!job_id_from_cgroups(*text, &job) && !job.kind, "%s", *text);
}
END_TEST

static const struct example *pick_example(uint64_t *seed)
{
	return &examples[random_below(seed, ARRAY_SIZE(examples))];
}

/* Whoever is given a cgroup can make any path below it, such as all or part of a job's. */
START_TEST(test_names_below_a_job_change_nothing)
{
	uint64_t seed = 1;

	for (int i = 0; i < 5000; i++) {
		const struct example *own = pick_example(&seed);
		const char *forged = pick_example(&seed)->path;
		struct buffer text = { 0 };

		while (random_below(&seed, 2) && strchr(forged + 1, '/'))
			forged = strchr(forged + 1, '/');
		buffer_printf(&text, "0::%s%s%s\n", own->path,
			      random_below(&seed, 4) ? "" : "/x:0::", forged);
		check_job(buffer_text(&text), own);
		buffer_free(&text);
	}
}
END_TEST

START_TEST(test_a_job_in_any_hierarchy_outranks_the_unit)
{
	uint64_t seed = 2;

	for (int i = 0; i < 1000; i++) {
		const struct example *own = pick_example(&seed);
		unsigned int position = random_below(&seed, 12);
		bool is_unit = !strcmp(own->kind, "systemd");
		struct buffer text = { 0 };

		for (unsigned int line = 0; line < 12; line++) {
			const char *other = is_unit || random_below(&seed, 2)
						    ? "/"
						    : "/system.slice/slurmd.service";

			buffer_printf(&text, "%u:cpu,cpuacct:%s\n", 12 - line,
				      line == position ? own->path : other);
		}
		check_job(buffer_text(&text), own);
		buffer_free(&text);
	}
}
END_TEST

START_TEST(test_matching)
{
	ck_assert(job_id_matches("slurm", "42", NULL, "42"));
	ck_assert(!job_id_matches("slurm", "42", NULL, "4"));
	ck_assert(!job_id_matches("slurm", "42", NULL, "421"));
	ck_assert(job_id_matches("slurm", "42", SLUID, "SEKNKTV3WPV500"));
	ck_assert(job_id_matches("pbs", "123.server", NULL, "123"));
	ck_assert(job_id_matches("pbs", "123.server", NULL, "123.server.example.org"));
	ck_assert(!job_id_matches("pbs", "123[1].server", NULL, "123[2].server"));
	ck_assert(!job_id_matches("pbs", "123.server", NULL, "12"));
	ck_assert(job_id_matches("docker", HEX, NULL, "0123456789AB"));
	ck_assert(!job_id_matches("docker", HEX, NULL, "0123"));
	ck_assert(!job_id_matches("docker", HEX, NULL, HEX "0"));
	ck_assert(!job_id_matches(NULL, NULL, NULL, ""));
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("job-id");
	TCase *tcase = tcase_create("job-id");

	tcase_set_timeout(tcase, 60);
	tcase_add_loop_test(tcase, test_layouts, 0, ARRAY_SIZE(examples));
	tcase_add_test(tcase, test_no_job);
	tcase_add_test(tcase, test_names_below_a_job_change_nothing);
	tcase_add_test(tcase, test_a_job_in_any_hierarchy_outranks_the_unit);
	tcase_add_test(tcase, test_matching);
	suite_add_tcase(suite, tcase);
	return suite;
}
