# Every limit of the code, in the order of docs/reference/limits.md. No figure stands here.
#
#   limit    Each {} takes the next figure of `places`, in the unit that follows it.
#   places   Where `file` has the figures: a constant, or a piece of source in which # is a figure,
#            ~ the rest of a line and … any text.
#   tests    Those that show what happens beyond the limit. tests/limits checks that they exist.
sections:
  Experiments:
    - what: The size of an experiment file
      limit: '{} KiB'
      beyond: Refused.
      file: services/pqlab/src/pqlab/experiment/load.py
      places: [MAX_FILE_BYTES]
      tests: ['tests/lab/test_experiment_files.py::test_a_mistake_is_named_with_its_line']
    - what: Levels of nesting in an experiment file
      limit: '{}'
      beyond: Refused.
      file: services/pqlab/src/pqlab/parsing/document.py
      places: [MAX_DEPTH]
      tests: ['tests/lab/test_experiment_files.py::test_a_mistake_is_named_with_its_line']
    - what: Values in an experiment file, with YAML aliases expanded
      limit: '{}'
      beyond: Refused.
      file: services/pqlab/src/pqlab/parsing/document.py
      places: [MAX_NODES]
      tests: ['tests/lab/test_experiment_files.py::test_a_mistake_is_named_with_its_line']
    - what: Cells (combinations of settings) in an experiment
      limit: '{}'
      beyond: Refused.
      file: services/pqlab/src/pqlab/experiment/load.py
      places: [MAX_CELLS]
      tests: ['tests/lab/test_experiment_files.py::test_a_mistake_is_named_with_its_line']
    - what: Repetitions of a cell, including those that `extend` or `precision` add
      limit: '{}'
      beyond: Refused.
      file: services/pqlab/src/pqlab/experiment/precision.py
      places: [MAX_REPETITIONS]
      tests: ['tests/service/test_resume.py::test_a_run_takes_no_trials_that_would_not_be_its_repetitions']
    - what: Trials of a run, including those that `extend` or `precision` add
      limit: '{}'
      beyond: Refused.
      file: services/pqlab/src/pqlab/experiment/precision.py
      places: [MAX_TRIALS]
      tests: ['tests/service/test_resume.py::test_a_run_takes_no_trials_that_would_not_be_its_repetitions']
    - what: Mistakes that one check of a file reports
      limit: '{}'
      beyond: The check stops, and says so.
      file: services/pqlab/src/pqlab/parsing/mistakes.py
      places: [MAX_MISTAKES]
      tests: ['tests/lab/test_experiment_mistakes.py::test_a_flood_of_mistakes_is_cut_short_and_says_so']
    - what: '`repetitions`'
      limit: '{} to {}'
      beyond: Refused.
      file: services/pqlab/src/pqlab/experiment/load.py
      places: ['repetitions: Annotated[Count, between(#, #)]']
      tests: ['tests/lab/test_lab_limits.py::test_an_experiment_beyond_a_limit_is_refused']
    - what: The experiment's `name`
      limit: '{} characters'
      beyond: Refused.
      file: services/pqlab/src/pqlab/experiment/load.py
      places: ['name: Annotated[str, Field(min_length=…max_length=#']
      tests: ['tests/lab/test_lab_limits.py::test_an_experiment_beyond_a_limit_is_refused']
    - what: The experiment's `description`
      limit: '{} characters'
      beyond: Refused.
      file: services/pqlab/src/pqlab/experiment/load.py
      places: ['description: Annotated[str, Field(max_length=#']
      tests: ['tests/lab/test_lab_limits.py::test_an_experiment_beyond_a_limit_is_refused']
    - what: '`seed`'
      limit: '{} to {}'
      beyond: Refused.
      file: services/pqlab/src/pqlab/experiment/load.py
      places: ['seed: Annotated[Count, between(#, #)]']
      tests: ['tests/lab/test_lab_limits.py::test_an_experiment_beyond_a_limit_is_refused']
    - what: The name of an axis
      limit: '{} characters'
      beyond: Refused.
      file: services/pqlab/src/pqlab/experiment/cases.py
      places: ['name an axis with up to #']
      tests: ['tests/lab/test_lab_limits.py::test_an_experiment_beyond_a_limit_is_refused']
    - what: The name of a case
      limit: '{} characters'
      beyond: Refused.
      file: services/pqlab/src/pqlab/experiment/cases.py
      places: [MAX_NAME_CHARACTERS]
      tests: ['tests/lab/test_lab_limits.py::test_an_experiment_beyond_a_limit_is_refused']
    - what: Stand-in algorithms in an experiment
      limit: '{}'
      beyond: Refused.
      file: services/pqlab/src/pqlab/experiment/algorithms.py
      places: [MAX_STAND_INS]
      tests: ['tests/lab/test_stand_ins.py::test_a_bad_stand_in_is_refused']
    - what: A stand-in's public key
      limit: '{} bytes'
      beyond: Refused.
      file: services/pqlab/src/pqlab/experiment/algorithms.py
      places: [MAX_PUBLIC_KEY_BYTES]
      tests: ['tests/lab/test_stand_ins.py::test_a_bad_stand_in_is_refused']
    - what: A stand-in's signature
      limit: '{} bytes'
      beyond: Refused.
      file: services/pqlab/src/pqlab/experiment/algorithms.py
      places: [MAX_SIGNATURE_BYTES]
      tests: ['tests/lab/test_stand_ins.py::test_a_bad_stand_in_is_refused']
    - what: Entries of `expect`
      limit: '{}'
      beyond: Refused.
      file: services/pqlab/src/pqlab/experiment/expect.py
      places: [MAX_EXPECTATIONS]
      tests: ['tests/lab/test_expect.py::test_over_100_expectations_are_refused']
    - what: The size of a program file
      limit: '{} KiB'
      beyond: Refused.
      file: services/pqlab/src/pqlab/programs/reading.py
      places: [MAX_PROGRAM_BYTES]
      tests: ['tests/lab/test_program_files.py::test_a_mistake_in_a_program_file_is_named_with_its_line']
    - what: YAML files in `--programs`
      limit: '{}'
      beyond: Refused.
      file: services/pqlab/src/pqlab/programs/registry.py
      places: [MAX_PROGRAMS]
      tests: ['tests/lab/test_program_files.py::test_a_folder_of_over_200_files_is_refused']
    - what: A zone's name
      limit: '{} bytes'
      beyond: Refused.
      file: services/pqlab/src/pqlab/experiment/settings.py
      places: ['len(name.to_wire() or b"") > #']
      tests: ['tests/lab/test_lab_limits.py::test_an_experiment_beyond_a_limit_is_refused']
    - what: The first label of the leaf's name, if there are several leaves
      limit: '{} bytes'
      beyond: Refused.
      file: services/pqlab/src/pqlab/experiment/workload_rules.py
      places: [_MAX_LABEL_BYTES]
      tests: ['tests/lab/test_lab_limits.py::test_an_experiment_beyond_a_limit_is_refused']
    - what: '`link.rate`'
      limit: '{} to {} bit/s, or `unlimited`'
      beyond: Refused.
      file: services/pqlab/src/pqlab/parsing/quantities.py
      places: ['# <= rate <= #']
      tests: ['tests/lab/test_lab_limits.py::test_an_experiment_beyond_a_limit_is_refused']
    - what: '`link.reorder`'
      limit: '{}%'
      beyond: Refused.
      file: services/pqlab/src/pqlab/experiment/settings.py
      places: ['if share > #']
      tests: ['tests/lab/test_lab_limits.py::test_an_experiment_beyond_a_limit_is_refused']
    - what: '`algorithm_numbers`'
      limit: '{} to {}'
      beyond: Refused.
      file: services/pqlab/src/pqlab/experiment/settings.py
      places: ['algorithm_numbers: dict[str, Annotated[Count, between(#, #)']
      tests: ['tests/lab/test_lab_limits.py::test_an_experiment_beyond_a_limit_is_refused']
    - what: '`workload.replay_speed`'
      limit: '{} to {}'
      beyond: Refused.
      file: services/pqlab/src/pqlab/experiment/settings.py
      places: ['replay_speed: Annotated[float, Field(ge=#, le=#']
      tests: ['tests/lab/test_lab_limits.py::test_an_experiment_beyond_a_limit_is_refused']
    - what: Entries of `workload.types`
      limit: '{}'
      beyond: Refused.
      file: services/pqlab/src/pqlab/experiment/mix.py
      places: [_MAX_TYPES]
      tests: ['tests/lab/test_lab_limits.py::test_an_experiment_beyond_a_limit_is_refused']
    - what: Queries of `workload.duration`, of `workload.warm_up`, or of a query file
      limit: '{}'
      beyond: Refused. A capture is cut there, and a warning counts the rest.
      file: services/pqlab/src/pqlab/experiment/settings.py
      places: [MAX_QUERIES]
      tests:
        - tests/lab/test_load.py::test_a_workload_that_cannot_be_meant_is_refused_with_the_cause
        - tests/client/test_client_limits.py::test_a_capture_is_read_up_to_so_many_queries_with_a_warning
    - what: Name servers of one zone
      limit: '{}'
      beyond: Refused.
      file: services/pqlab/src/pqlab/experiment/settings.py
      places: [MAX_ZONE_SERVERS]
      tests: ['tests/lab/test_population.py::test_a_population_that_cannot_be_meant_is_refused_with_the_cause']
    - what: Name servers of all leaves together
      limit: '{}'
      beyond: Refused.
      file: services/pqlab/src/pqlab/experiment/settings.py
      places: [MAX_LEAF_SERVERS]
      tests: ['tests/lab/test_population.py::test_a_population_that_cannot_be_meant_is_refused_with_the_cause']
    - what: Network paths in one list or file
      limit: '{}'
      beyond: Refused.
      file: services/pqlab/src/pqlab/experiment/settings.py
      places: [MAX_PATHS]
      tests: ['tests/lab/test_population.py::test_a_population_that_cannot_be_meant_is_refused_with_the_cause']
    - what: A path's name
      limit: '{} characters'
      beyond: Refused.
      file: services/pqlab/src/pqlab/experiment/settings.py
      places: ['or a digit, and use up to #']
      tests: ['tests/lab/test_population.py::test_a_population_that_cannot_be_meant_is_refused_with_the_cause']
    - what: '`leaves.paths_file`'
      limit: '{} KiB'
      beyond: Refused.
      file: services/pqlab/src/pqlab/experiment/paths_file.py
      places: [MAX_FILE_BYTES]
      tests: ['tests/lab/test_population.py::test_a_bad_paths_file_is_refused_with_its_line']
    - what: Name servers of a testbed on Kubernetes
      limit: '{}'
      beyond: '`unsupported`'
      file: services/pqlab/src/pqlab/backends/kubernetes/support.py
      places: [MAX_SERVERS]
      tests: ['tests/kubernetes/test_cluster_choices.py::test_more_name_servers_than_a_testbed_may_have_pods_are_unsupported']
    - what: The resolver's links under Chaos Mesh
      limit: '{}'
      beyond: The run takes the built-in shaper, or is `unsupported`.
      file: services/pqlab/src/pqlab/backends/kubernetes/support.py
      places: [MAX_CHAOS_LINKS]
      tests: ['tests/kubernetes/test_cluster_choices.py::test_more_links_than_chaos_mesh_shapes_get_the_built_in_shaper']
    - what: Names in all leaves together
      limit: '{}'
      beyond: Refused.
      file: services/pqlab/src/pqlab/experiment/workload_rules.py
      places: [MAX_HOSTS]
      tests: ['tests/lab/test_load.py::test_a_workload_that_cannot_be_meant_is_refused_with_the_cause']
    - what: The size of a query file
      limit: '{} MiB'
      beyond: Refused.
      file: services/pqlab/src/pqlab/experiment/queries.py
      places: [MAX_FILE_BYTES]
      tests: ['tests/lab/test_lab_limits.py::test_a_query_file_beyond_a_limit_is_refused']
    - what: A line of a query file
      limit: '{} characters'
      beyond: Refused.
      file: services/pqlab/src/pqlab/experiment/queries.py
      places: [MAX_LINE_CHARACTERS]
      tests: ['tests/lab/test_lab_limits.py::test_a_query_file_beyond_a_limit_is_refused']
    - what: The count of one query, in a query file that `pqlab` reads
      limit: '{}'
      beyond: Refused.
      file: services/pqlab/src/pqlab/experiment/queries.py
      places: [MAX_COUNT]
      tests: ['tests/lab/test_experiment_files.py::test_a_bad_count_is_named_with_its_line']
    - what: The count of one query, in a query file that `pqdns` reads
      limit: '{}'
      beyond: Refused.
      file: services/pqdns/client/src/workload.rs
      places: [MAX_COUNT]
      tests: ['services/pqdns/client/src/workload.rs::counts_must_be_there_and_in_range']
    - what: The length of a replay
      limit: '{} hours'
      beyond: Refused.
      file: services/pqlab/src/pqlab/zones/workload.py
      places: [MAX_REPLAY_US]
      tests: ['tests/lab/test_lab_limits.py::test_a_replay_of_over_a_day_is_refused']
    - what: Queries of a ramp's step
      limit: '{}'
      beyond: The ramp ends below that rate, and says so.
      file: services/pqlab/src/pqlab/kinds/resolution/ramp.py
      places: [MAX_STEP_QUERIES]
      tests: ['tests/lab/test_lab_limits.py::test_a_ramp_ends_where_a_step_has_a_million_queries']
    - what: Leaves signed online, on one server
      limit: '{}'
      beyond: '`unsupported`'
      file: services/pqlab/src/pqlab/experiment/online_rules.py
      places: [_MAX_LEAVES]
      tests: ['tests/lab/test_lab_limits.py::test_online_signing_of_over_1000_leaves_is_unsupported']
    - what: The answer that a zone's keys or signatures need
      limit: '{} bytes'
      beyond: '`unsupported`'
      file: services/pqlab/src/pqlab/experiment/rules.py
      places: [MAX_MESSAGE_BYTES]
      tests: ['tests/lab/test_runs.py::test_what_cannot_be_measured_is_unsupported_with_its_reason']
    - what: A public key, in the kinds `signing` and `sizes`
      limit: '{} bytes'
      beyond: '`unsupported`'
      file: services/pqlab/src/pqlab/kinds/zone.py
      places: [_MAX_KEY_BYTES]
      tests: ['tests/kinds/test_kinds_runs.py::test_what_cannot_fit_or_end_has_a_reason_and_no_figures']
  Testbeds:
    - what: The first answer of a user's resolver or delivery
      limit: '{} s'
      beyond: The trial fails, with the program's last lines.
      file: services/pqlab/src/pqlab/testbed/limits.py
      places: [FIRST_ANSWER_LIMIT_S]
      tests: ['tests/lab/test_own_programs.py::test_a_broken_program_fails_its_trial_with_its_last_lines']
    - what: One command of a resolver's `control`
      limit: '{} s'
      beyond: The command is stopped, and the error names it.
      file: services/pqlab/src/pqlab/testbed/limits.py
      places: [CONTROL_LIMIT_S]
      tests: ['tests/lab/test_program_files.py::test_a_control_that_hangs_is_named']
    - what: The command that `pqlab up` runs
      limit: '{} s'
      beyond: The command is stopped, and the error names it.
      file: services/pqlab/src/pqlab/testbed/limits.py
      places: [STANDING_LIMIT_S]
      tests: ['tests/lab/test_killed_and_paused.py::test_a_step_that_does_not_end_fails_with_its_limit']
    - what: Starting a testbed
      limit: '{} s'
      beyond: The trial fails, and names the step.
      file: services/pqlab/src/pqlab/testbed/limits.py
      places: [START_LIMIT_S]
      tests: ['tests/lab/test_killed_and_paused.py::test_a_step_that_does_not_end_fails_with_its_limit']
    - what: Any other step of a trial
      limit: '{} s'
      beyond: The trial fails, and names the step.
      file: services/pqlab/src/pqlab/testbed/limits.py
      places: [STEP_LIMIT_S]
      tests: ['tests/lab/test_killed_and_paused.py::test_a_step_that_does_not_end_fails_with_its_limit']
    - what: A query that fills the cache before a warm trial
      limit: '{} s'
      beyond: The query fails, so the cache is not warm.
      file: services/pqlab/src/pqlab/testbed/limits.py
      places: [PRIMING_TIMEOUT_S]
      tests: ['tests/client/test_client.py::test_ten_timeouts_in_a_hundred_are_ten_failures_without_latency']
    - what: On Kubernetes, starting the pods
      limit: '{} s'
      beyond: The trial fails, with the cluster's warnings.
      file: services/pqlab/src/pqlab/backends/kubernetes/deployment.py
      places: [_CONTAINERS_LIMIT_S]
      tests: ['tests/lab/test_lab_limits.py::test_a_step_on_a_cluster_that_does_not_end_fails']
    - what: The wait for other runners to leave room in a quota
      limit: '{} s'
      beyond: The trial fails.
      file: services/pqlab/src/pqlab/backends/kubernetes/release.py
      places: [_QUOTA_LIMIT_S]
      tests: ['tests/lab/test_lab_limits.py::test_the_wait_for_room_in_a_quota_ends']
    - what: A call of kubectl or Helm
      limit: '{} s'
      beyond: The trial fails.
      file: services/pqlab/src/pqlab/backends/kubernetes/cluster.py
      places: [_CALL_LIMIT_S]
      tests: ['tests/lab/test_lab_limits.py::test_a_call_to_a_cluster_that_does_not_end_fails']
    - what: '`PQLAB_KUBERNETES_PATIENCE`'
      limit: '{} s'
      beyond: Refused.
      file: services/pqlab/src/pqlab/backends/kubernetes/options.py
      places: [_MAX_PATIENCE_S]
      tests: ['tests/lab/test_lab_limits.py::test_a_clusters_option_beyond_its_limit_is_refused']
    - what: The file that `PQLAB_KUBERNETES_VALUES` names
      limit: '{} MiB'
      beyond: Refused.
      file: services/pqlab/src/pqlab/backends/kubernetes/options.py
      places: [_MAX_VALUES_BYTES]
      tests: ['tests/lab/test_lab_limits.py::test_a_clusters_option_beyond_its_limit_is_refused']
  Resolver:
    - what: Questions to name servers for one query
      limit: '{}'
      beyond: SERVFAIL
      file: services/pqdns/resolver/src/limits.rs
      places: [ASKS]
      tests: ['services/pqdns/resolver/tests/resolver/bounds.rs::a_query_makes_a_hundred_asks_and_no_more']
    - what: Signature checks, and MAC checks, for one query
      limit: '{} each'
      beyond: SERVFAIL
      file: services/pqdns/resolver/src/limits.rs
      places: [SIGNATURE_CHECKS]
      tests:
        - services/pqdns/resolver/tests/resolver/bounds.rs::a_query_gets_256_signature_checks_and_no_more
        - services/pqdns/resolver/tests/resolver/limits.rs::a_query_gets_256_mac_checks_and_no_more
    - what: NSEC3 hashes and DS digests for one query
      limit: '{}'
      beyond: SERVFAIL
      file: services/pqdns/resolver/src/limits.rs
      places: [HASHES]
      tests: ['services/pqdns/resolver/tests/resolver/limits.rs::a_query_gets_512_hashes_and_no_more']
    - what: Aliases followed for one query
      limit: '{}'
      beyond: SERVFAIL, as for a loop.
      file: services/pqdns/resolver/src/limits.rs
      places: [ALIASES]
      tests:
        - services/pqdns/resolver/tests/resolver/bounds.rs::a_chain_has_sixteen_aliases_and_no_more
        - tests/resolver/test_resolver_limits.py::test_a_hostile_zone_meets_its_limit_while_another_is_answered
    - what: Nested look-ups of name servers for one query
      limit: '{}'
      beyond: SERVFAIL, as for a loop of delegations.
      file: services/pqdns/resolver/src/limits.rs
      places: [DEPTH]
      tests:
        - services/pqdns/resolver/tests/resolver/bounds.rs::glueless_servers_nest_six_deep_and_no_deeper
        - tests/resolver/test_resolver_limits.py::test_a_hostile_zone_meets_its_limit_while_another_is_answered
    - what: Chunks of keys fetched for one query
      limit: '{}'
      beyond: SERVFAIL
      file: services/pqdns/resolver/src/limits.rs
      places: [KEY_CHUNKS]
      tests: ['services/pqdns/resolver/src/limits.rs::a_query_fetches_16384_chunks_and_32_mib_of_keys_and_no_more']
    - what: The size of the keys fetched for one query
      limit: '{} MiB'
      beyond: SERVFAIL
      file: services/pqdns/resolver/src/limits.rs
      places: [KEY_BYTES]
      tests: ['services/pqdns/resolver/src/limits.rs::a_query_fetches_16384_chunks_and_32_mib_of_keys_and_no_more']
    - what: The time for one query (the default of `--deadline-ms`)
      limit: '{} ms'
      beyond: SERVFAIL
      file: services/pqdns/cli/src/commands/resolver.rs
      places: ['default_value_t = #~ deadline_ms:']
      tests: ['tests/resolver/test_resolver_limits.py::test_a_connection_may_idle_for_30_s_and_a_query_take_60']
    - what: Minimised questions for one name
      limit: '{}'
      beyond: Later steps add several labels.
      file: services/pqdns/resolver/src/limits.rs
      places: [MINIMISE_STEPS]
      tests: ['services/pqdns/resolver/tests/resolver/minimisation.rs::a_name_takes_ten_steps_and_no_more_and_the_first_four_add_one_label']
    - what: Minimised questions that add a single label
      limit: '{}'
      beyond: The later questions share the remaining labels.
      file: services/pqdns/resolver/src/limits.rs
      places: [MINIMISE_ONE_LABEL]
      tests: ['services/pqdns/resolver/tests/resolver/minimisation.rs::a_name_takes_ten_steps_and_no_more_and_the_first_four_add_one_label']
    - what: Labels between a name and its zone, for aggressive denial
      limit: '{}'
      beyond: The server is asked.
      file: services/pqdns/resolver/src/limits.rs
      places: [AGGRESSIVE_LABELS]
      tests: ['services/pqdns/resolver/tests/resolver/aggressive_denial.rs::a_name_16_labels_below_its_zone_is_denied_from_the_cache_and_no_deeper_one']
    - what: Servers tried for one question
      limit: '{}'
      beyond: SERVFAIL
      file: services/pqdns/resolver/src/limits.rs
      places: [SERVER_ATTEMPTS]
      tests: ['services/pqdns/resolver/tests/resolver/limits.rs::a_question_goes_to_five_servers_and_no_more']
    - what: Addresses taken from a referral
      limit: '{}'
      beyond: The rest are not asked.
      file: services/pqdns/resolver/src/limits.rs
      places: [GLUE_ADDRESSES]
      tests: ['services/pqdns/resolver/tests/resolver/limits.rs::a_referral_gives_64_addresses_and_8_servers_without_glue']
    - what: Servers without glue taken from a referral
      limit: '{}'
      beyond: The rest are not asked.
      file: services/pqdns/resolver/src/limits.rs
      places: [GLUELESS_SERVERS]
      tests: ['services/pqdns/resolver/tests/resolver/limits.rs::a_referral_gives_64_addresses_and_8_servers_without_glue']
    - what: Checks of one RRset, over all keys whose tags collide
      limit: '{}'
      beyond: SERVFAIL
      file: services/pqdns/resolver/src/limits.rs
      places: [CHECKS_PER_RRSET]
      tests:
        - services/pqdns/resolver/tests/resolver/bounds.rs::an_rrset_gets_sixteen_signature_checks_and_no_more
        - tests/resolver/test_resolver_limits.py::test_a_hostile_zone_meets_its_limit_while_another_is_answered
    - what: Keys of a zone
      limit: '{}'
      beyond: SERVFAIL
      file: services/pqdns/resolver/src/limits.rs
      places: [KEYS_PER_ZONE]
      tests: ['services/pqdns/resolver/tests/resolver/bounds.rs::a_zone_has_64_keys_and_no_more']
    - what: NSEC3 iterations
      limit: '{}'
      beyond: Nothing is hashed, and the denial is insecure.
      file: services/pqdns/resolver/src/limits.rs
      places: [NSEC3_ITERATIONS]
      tests:
        - tests/resolver/test_agreement_with_unbound.py::test_outcome_is_as_expected_and_as_unbounds
        - tests/resolver/test_resolver_limits.py::test_a_hostile_zone_meets_its_limit_while_another_is_answered
    - what: The TTL of an answer
      limit: '{} hours'
      beyond: It is lowered.
      file: services/pqdns/resolver/src/limits.rs
      places: [MAX_TTL]
      tests: ['services/pqdns/resolver/tests/resolver/limits.rs::an_answer_lasts_a_day_and_a_denial_three_hours']
    - what: The TTL of a denial
      limit: '{} hours'
      beyond: It is lowered.
      file: services/pqdns/resolver/src/limits.rs
      places: [MAX_NEGATIVE_TTL]
      tests: ['services/pqdns/resolver/tests/resolver/limits.rs::an_answer_lasts_a_day_and_a_denial_three_hours']
    - what: Queries in progress
      limit: '{}'
      beyond: Further queries use the reserve.
      file: services/pqdns/resolver/src/limits.rs
      places: [CONCURRENT_QUERIES]
      tests: ['services/pqdns/resolver/tests/resolver/limits.rs::a_silent_zone_leaves_room_for_the_others']
    - what: Queries in the reserve
      limit: '{}'
      beyond: SERVFAIL
      file: services/pqdns/resolver/src/limits.rs
      places: [RESERVE_QUERIES]
      tests: ['services/pqdns/resolver/src/reserve.rs::the_reserve_has_512_places_and_16_for_a_zone']
    - what: Queries in the reserve for one zone, so that a silent zone leaves room for others
      limit: '{}'
      beyond: SERVFAIL
      file: services/pqdns/resolver/src/limits.rs
      places: [RESERVE_PER_ZONE]
      tests: ['services/pqdns/resolver/src/reserve.rs::the_reserve_has_512_places_and_16_for_a_zone']
    - what: TCP connections
      limit: '{}'
      beyond: The connection is closed.
      file: services/pqdns/resolver/src/limits.rs
      places: [TCP_CONNECTIONS]
      tests: ['tests/resolver/test_resolver_limits.py::test_connections_beyond_256_are_closed_and_udp_is_answered']
    - what: Queries in progress on one TCP connection
      limit: '{}'
      beyond: Further ones wait unread.
      file: services/pqdns/resolver/src/limits.rs
      places: [QUERIES_PER_CONNECTION]
      tests: ['tests/resolver/test_resolver_limits.py::test_a_connection_has_64_queries_in_progress_and_the_next_waits']
    - what: The idle time of a TCP connection
      limit: '{} s'
      beyond: The connection is closed.
      file: services/pqdns/resolver/src/limits.rs
      places: [TCP_IDLE]
      tests: ['tests/resolver/test_resolver_limits.py::test_a_connection_may_idle_for_30_s_and_a_query_take_60']
    - what: A failure's time in the cache
      limit: '{} s'
      beyond: The query is tried again.
      file: services/pqdns/resolver/src/limits.rs
      places: [FAILURE_TTL]
      tests: ['services/pqdns/resolver/tests/resolver/caching.rs::a_failure_is_remembered_for_a_second_or_until_a_flush']
    - what: The reason in a SERVFAIL
      limit: '{} bytes, or what fits'
      beyond: The text is cut short.
      file: services/pqdns/resolver/src/front.rs
      places: [MAX_REASON_BYTES]
      tests: ['services/pqdns/resolver/tests/resolver/clients.rs::a_long_reason_is_cut_to_fit_the_clients_size']
    - what: The cache, in MiB (the default of `--cache-mib`)
      limit: '{}'
      beyond: The least recently used entry of the same kind is evicted. Keys have a part of the cache to themselves.
      file: services/pqdns/cli/src/commands/resolver.rs
      places: ['default_value_t = #~ cache_mib:']
      tests: ['services/pqdns/resolver/tests/resolver/caching.rs::a_flood_of_answers_stays_within_the_cache_and_evicts_no_key']
    - what: The trust anchor file
      limit: '{} KiB'
      beyond: Refused.
      file: services/pqdns/resolver/src/anchor.rs
      places: [MAX_FILE_BYTES]
      tests: ['tests/resolver/test_resolver_limits.py::test_a_trust_anchor_file_over_64_kib_is_refused']
    - what: A line on the control socket
      limit: Under {} bytes
      beyond: The resolver sends an error and closes the connection.
      file: services/pqdns/resolver/src/control.rs
      places: [MAX_LINE_BYTES]
      tests: ['tests/resolver/test_resolver_process.py::test_garbage_does_not_stop_it']
    - what: A frame on the channel to the sidecar
      limit: '{} MiB'
      beyond: The channel closes.
      file: services/pqdns/channel/src/lib.rs
      places: [MAX_FRAME_BYTES]
      tests: ['services/pqdns/channel/src/lib.rs::an_oversized_frame_is_refused_unread']
  Deliveries:
    - what: A DNS message
      limit: '{} bytes'
      beyond: The exchange fails, and says so.
      file: services/pqdns/wire/src/message.rs
      places: [MAX_MESSAGE_BYTES]
      tests: ['tests/lab/test_own_zones.py::test_an_answer_over_65535_bytes_is_a_named_failure']
    - what: A datagram
      limit: '{} bytes'
      beyond: The answer is truncated, and the exchange falls back to TCP.
      file: services/pqdns/delivery/src/lib.rs
      places: [MAX_DATAGRAM_BYTES]
      tests: ['services/pqdns/delivery/tests/conformance/every_delivery.rs::without_loss_each_delivers_by_its_own_mechanism_in_its_round_trips']
    - what: A query to a sidecar
      limit: '{} bytes'
      beyond: Dropped.
      file: services/pqdns/delivery/src/lib.rs
      places: [MAX_QUERY_BYTES]
      tests: ['tests/delivery/test_delivery_limits.py::test_a_query_over_4096_bytes_is_dropped']
    - what: A server sidecar's state for unfinished exchanges (the default of `--state-bytes`)
      limit: '{} MiB'
      beyond: New large answers go to TCP. Nothing is evicted, and an eighth is kept for small answers.
      file: services/pqdns/delivery/src/settings.rs
      places: [DEFAULT_STATE_BYTES]
      tests: ['tests/delivery/test_delivery_limits.py::test_unfinished_exchanges_fill_the_state_and_others_are_answered']
    - what: How long a server sidecar keeps an answer after the last request for a part of it
      limit: '{} s'
      beyond: ARRF answers FORMERR; QBF fetches anew.
      file: services/pqdns/delivery/src/lib.rs
      places: [STATE_LIFE]
      tests: ['services/pqdns/delivery/tests/conformance/responders.rs::a_repeated_query_gets_the_snapshot_until_its_life_ends']
    - what: How long a request is repeated
      limit: '{} s'
      beyond: The exchange falls back to TCP.
      file: services/pqdns/delivery/src/asking/flight.rs
      places: [PATIENCE]
      tests: ['services/pqdns/delivery/tests/conformance/recovery.rs::nothing_is_sent_again_once_the_snapshot_may_be_gone']
    - what: One wait for a reply over UDP
      limit: '{} s'
      beyond: The request is sent again.
      file: services/pqdns/delivery/src/asking/timers/mod.rs
      places: [MAX_WAIT]
      tests: ['services/pqdns/delivery/tests/conformance/timers.rs::no_wait_exceeds_4_s']
    - what: Zones for which one server's timer is remembered
      limit: '{}'
      beyond: All are forgotten.
      file: services/pqdns/delivery/src/asking/timers/mod.rs
      places: [MAX_REMEMBERED]
      tests: ['services/pqdns/delivery/tests/conformance/timers.rs::a_server_is_remembered_for_at_most_10000_zones']
    - what: The size that an ARRF map claims, or that QBF's slices hold
      limit: '{} bytes'
      beyond: The exchange falls back to TCP.
      file: services/pqdns/wire/src/message.rs
      places: [MAX_MESSAGE_BYTES]
      tests:
        - tests/delivery/test_delivery_limits.py::test_a_map_that_claims_huge_records_sends_only_its_own_query_to_tcp
        - services/pqdns/delivery/tests/conformance/limits.rs::qbf_follows_fragments_that_never_end_only_so_far
    - what: QBF's requests for one answer
      limit: '{}'
      beyond: The exchange falls back to TCP.
      file: services/pqdns/delivery/src/qbf/format.rs
      places: [MAX_REQUESTS]
      tests: ['services/pqdns/delivery/tests/conformance/limits.rs::qbf_follows_fragments_that_never_end_only_so_far']
    - what: The total size of QBF's fragments of one answer
      limit: '{} KiB'
      beyond: The exchange falls back to TCP.
      file: services/pqdns/delivery/src/qbf/format.rs
      places: [MAX_TOTAL_BYTES]
      tests: ['services/pqdns/delivery/tests/conformance/limits.rs::an_answer_whose_fragments_would_be_mostly_repetition_goes_to_tcp']
    - what: The total size of one answer's fragments under `message-fragments`
      limit: '{} bytes, in no more fragments than one byte can count'
      beyond: The exchange falls back to TCP.
      file: services/pqdns/delivery/src/message_fragments/format.rs
      places: [MAX_TOTAL_BYTES]
      tests:
        - services/pqdns/delivery/tests/conformance/limits.rs::message_fragments_are_held_only_up_to_twice_a_message
        - services/pqdns/delivery/tests/conformance/limits.rs::an_answer_whose_fragments_would_be_mostly_repetition_goes_to_tcp
    - what: Shards that one answer of `parity` needs
      limit: '{}'
      beyond: The exchange falls back to TCP.
      file: services/pqdns/delivery/src/parity/code.rs
      places: [MAX_NEEDED]
      tests: ['services/pqdns/delivery/tests/conformance/every_delivery.rs::without_loss_each_delivers_by_its_own_mechanism_in_its_round_trips']
    - what: Parts of an SL-DNSSEC ciphertext
      limit: '{}'
      beyond: It is ignored, and the answer keeps its signatures.
      file: services/pqdns/delivery/src/sl_dnssec/ciphertext.rs
      places: [MAX_PARTS]
      tests: ['services/pqdns/delivery/tests/conformance/limits.rs::a_ciphertext_that_claims_over_16_parts_is_not_waited_for']
    - what: Siblings in the path of a Merkle Tree Ladder signature
      limit: '{}'
      beyond: The signature is malformed.
      file: services/pqdns/crypto/src/mtl/format.rs
      places: [MAX_HEIGHT]
      tests: ['services/pqdns/delivery/tests/conformance/limits.rs::a_path_has_at_most_47_siblings']
    - what: Ladders that a query lists
      limit: '{}'
      beyond: The rest are neither sent nor read.
      file: services/pqdns/crypto/src/mtl/sig_tag.rs
      places: [MAX_TAGS]
      tests: ['services/pqdns/delivery/tests/conformance/limits.rs::a_query_lists_at_most_four_ladders']
    - what: Ladders that the resolver holds for a key
      limit: '{}'
      beyond: The oldest is dropped.
      file: services/pqdns/crypto/src/mtl/trusted.rs
      places: [MAX_LADDERS]
      tests: ['services/pqdns/crypto/tests/ladders.rs::a_verifier_keeps_four_ladders_and_none_of_another_key']
    - what: A key that is published by reference
      limit: '{} MiB'
      beyond: Not fetched. Reading stops after the size that its reference gives.
      file: services/pqdns/key-delivery/src/reference.rs
      places: [MAX_KEY_BYTES]
      tests:
        - tests/resolver/test_keys_by_reference.py::test_a_key_over_the_size_limit_is_not_fetched
        - tests/resolver/test_keys_by_reference.py::test_a_huge_body_is_cut_off_at_the_size_limit
    - what: The URI of such a key
      limit: '{} bytes'
      beyond: Refused, and not fetched.
      file: services/pqdns/key-delivery/src/web.rs
      places: [MAX_URI_BYTES]
      tests: ['tests/zone/test_zone_limits.py::test_a_long_uri_or_key_name_is_refused']
    - what: A chunk of such a key
      limit: '{} to {} bytes'
      beyond: Refused.
      file: services/pqdns/key-delivery/src/chunked.rs
      places: [MIN_CHUNK_BYTES, MAX_CHUNK_BYTES]
      tests: ['tests/zone/test_zone_key_delivery.py::test_bad_input_is_refused_and_nothing_is_written']
  Sidecars and the key server:
    - what: Keys given with `--kem-key`
      limit: '{}'
      beyond: Refused.
      file: services/pqdns/cli/src/commands/server_sidecar.rs
      places: [MAX_KEM_KEYS]
      tests: ['tests/delivery/test_delivery_bad_input.py::test_the_server_sidecar_refuses_bad_settings']
    - what: TCP, TLS or QUIC connections
      limit: '{}'
      beyond: The connection is closed.
      file: services/pqdns/sidecar/src/transport/limits.rs
      places: [MAX_CONNECTIONS]
      tests: ['tests/delivery/test_delivery_limits.py::test_connections_beyond_4096_are_closed_and_udp_is_answered']
    - what: Queries being answered on one connection
      limit: '{}'
      beyond: Further ones wait unread.
      file: services/pqdns/sidecar/src/transport/tcp/server.rs
      places: [MAX_PIPELINED]
      tests: ['tests/delivery/test_delivery_limits.py::test_connections_with_unanswered_queries_leave_another_its_turn']
    - what: Queries being answered on all connections, besides one for each
      limit: '{}'
      beyond: Further ones wait unread.
      file: services/pqdns/sidecar/src/transport/limits.rs
      places: [MAX_UNANSWERED]
      tests: ['tests/delivery/test_delivery_limits.py::test_connections_with_unanswered_queries_leave_another_its_turn']
    - what: The wait for a whole query
      limit: '{} s'
      beyond: The connection is closed.
      file: services/pqdns/sidecar/src/transport/limits.rs
      places: [IDLE_TIMEOUT]
      tests: ['tests/delivery/test_delivery_limits.py::test_half_a_query_holds_a_connection_for_30_s']
    - what: The wait for a client to read
      limit: '{} s'
      beyond: The connection is closed.
      file: services/pqdns/sidecar/src/transport/tcp/server.rs
      places: [WRITE_TIMEOUT]
      tests: ['tests/delivery/test_delivery_limits.py::test_a_client_that_reads_no_answer_for_30_s_is_cut_off']
    - what: Queries on one connection to a server
      limit: '{}'
      beyond: Further ones fail.
      file: services/pqdns/sidecar/src/transport/tcp/client.rs
      places: [MAX_CALLS]
      tests: ['tests/delivery/test_delivery_limits.py::test_queries_beyond_8192_on_the_way_to_the_name_server_get_servfail']
    - what: A server's silence over TCP or HTTP
      limit: '{} s'
      beyond: The connection is given up.
      file: services/pqdns/sidecar/src/transport/limits.rs
      places: [SILENCE]
      tests:
        - tests/delivery/test_delivery_limits.py::test_a_server_that_is_silent_over_tcp_for_10_s_fails_the_exchange
        - tests/delivery/test_delivery_limits.py::test_a_download_that_stalls_or_drips_fails
    - what: One query over TCP, or one download
      limit: '{} s'
      beyond: The exchange fails.
      file: services/pqdns/sidecar/src/transport/limits.rs
      places: [CALL_TIMEOUT]
      tests:
        - tests/delivery/test_delivery_limits.py::test_a_query_that_the_server_skips_fails_after_60_s
        - tests/delivery/test_delivery_limits.py::test_a_download_that_stalls_or_drips_fails
    - what: Queries that await an answer on a kept connection
      limit: '{}'
      beyond: Another is opened.
      file: services/pqdns/sidecar/src/resolver/pool.rs
      places: [MAX_QUERIES_PER_CONNECTION]
      tests: ['tests/delivery/test_delivery_pool.py::test_the_201st_query_that_awaits_an_answer_gets_another_connection']
    - what: A kept connection's idle time
      limit: '{} s'
      beyond: The connection is closed.
      file: services/pqdns/sidecar/src/resolver/pool.rs
      places: [IDLE_LIMIT]
      tests: ['tests/delivery/test_delivery_pool.py::test_truncated_answers_share_one_connection_until_it_has_been_idle_for_60_s']
    - what: Kept connections in a row that bring no answer
      limit: '{}'
      beyond: Their queries fail.
      file: services/pqdns/sidecar/src/transport/limits.rs
      places: [MAX_FRUITLESS]
      tests: ['tests/delivery/test_delivery_connections.py::test_a_server_that_only_ever_closes_gives_a_failure']
    - what: Exchanges under way
      limit: '{}, or a quarter of the open-file limit'
      beyond: The exchange fails.
      file: services/pqdns/sidecar/src/resolver/upstream.rs
      places: [MAX_EXCHANGES]
      tests: ['tests/delivery/test_delivery_limits.py::test_exchanges_beyond_the_limit_fail_at_once']
    - what: How long a UDP port rests after an exchange
      limit: '{} s'
      beyond: If every port of `ip_local_port_range` is resting, the exchange fails. Widen the range.
      file: services/pqdns/sidecar/src/resolver/ports.rs
      places: [REST]
      tests: ['tests/delivery/test_delivery_limits.py::test_a_port_rests_for_12_s_and_without_another_the_exchange_fails']
    - what: The same, after a single request and its reply
      limit: '{} s'
      beyond: If every port of `ip_local_port_range` is resting, the exchange fails. Widen the range.
      file: services/pqdns/sidecar/src/resolver/ports.rs
      places: [SHORT_REST]
      tests: ['tests/delivery/test_delivery_limits.py::test_a_port_rests_for_12_s_and_without_another_the_exchange_fails']
    - what: How long a socket stays open after its exchange, except under `atr` and `message-fragments`
      limit: '{} s'
      beyond: A later reply causes an ICMP error.
      file: services/pqdns/sidecar/src/resolver/ports.rs
      places: [LINGER]
      tests: ['tests/delivery/test_delivery_limits.py::test_a_port_rests_for_12_s_and_without_another_the_exchange_fails']
    - what: Answers that wait for the online signer
      limit: '{}'
      beyond: SERVFAIL
      file: services/pqdns/sidecar/src/server/signer.rs
      places: [MAX_WAITING]
      tests: ['tests/delivery/test_delivery_limits.py::test_answers_beyond_1024_that_wait_for_the_signer_get_servfail']
    - what: An answer's wait for the online signer
      limit: '{} s'
      beyond: SERVFAIL
      file: services/pqdns/sidecar/src/server/signer.rs
      places: [MAX_WAIT]
      tests: ['tests/delivery/test_online_signer.py::test_a_slow_signer_refuses_what_it_cannot_reach_and_holds_up_nothing_else']
    - what: The resolver sidecar's configuration
      limit: '{} MiB'
      beyond: Refused.
      file: services/pqdns/sidecar/src/resolver/config.rs
      places: [MAX_FILE_BYTES]
      tests: ['tests/delivery/test_delivery_limits.py::test_a_configuration_over_16_mib_is_refused']
    - what: A request to the key server
      limit: '{} KiB'
      beyond: HTTP status 431
      file: services/pqdns/sidecar/src/key_server.rs
      places: [MAX_REQUEST_BYTES]
      tests: ['tests/delivery/test_delivery_limits.py::test_the_key_server_takes_8_kib_and_30_s_for_a_request']
    - what: The key server's wait for a request
      limit: '{} s'
      beyond: The connection is closed.
      file: services/pqdns/sidecar/src/key_server.rs
      places: [IDLE_TIMEOUT]
      tests: ['tests/delivery/test_delivery_limits.py::test_the_key_server_takes_8_kib_and_30_s_for_a_request']
    - what: A connection to the key server
      limit: '{} s'
      beyond: The connection is closed.
      file: services/pqdns/sidecar/src/key_server.rs
      places: [CONNECTION_LIFE]
      tests: ['tests/delivery/test_delivery_limits.py::test_the_key_server_ends_a_busy_connection_after_600_s']
    - what: A request for metrics
      limit: '{} KiB'
      beyond: HTTP status 431
      file: services/pqdns/metrics/src/exporter.rs
      places: [MAX_REQUEST_BYTES]
      tests: ['services/pqdns/metrics/tests/scraping.rs::silent_and_endless_requests_do_not_end_the_service']
    - what: The wait for a request for metrics
      limit: '{} s'
      beyond: The connection is closed.
      file: services/pqdns/metrics/src/exporter.rs
      places: [PATIENCE]
      tests: ['services/pqdns/metrics/tests/scraping.rs::silent_and_endless_requests_do_not_end_the_service']
  Client and shaper:
    - what: Queries in a file that `pqdns client` or `pqdns sizes` reads
      limit: '{}'
      beyond: Refused.
      file: services/pqdns/client/src/workload.rs
      places: [MAX_QUERIES]
      tests: ['services/pqdns/client/src/workload.rs::a_mistake_is_refused_with_its_line']
    - what: A line of such a file
      limit: '{} bytes'
      beyond: Refused.
      file: services/pqdns/client/src/workload.rs
      places: [MAX_LINE_BYTES]
      tests: ['services/pqdns/client/src/workload.rs::a_mistake_is_refused_with_its_line']
    - what: A query's time, with `--timed`
      limit: '{} hours'
      beyond: Refused.
      file: services/pqdns/client/src/workload.rs
      places: [MAX_TIME]
      tests: ['services/pqdns/client/src/workload.rs::times_must_be_there_and_rise']
    - what: The client's queries that wait over TCP
      limit: '{}'
      beyond: The client fails.
      file: services/pqdns/client/src/stub.rs
      places: [MAX_CONNECTIONS]
      tests: ['tests/client/test_client_limits.py::test_too_many_queries_waiting_over_tcp_fail_the_run']
    - what: The client's sockets
      limit: '{}'
      beyond: The client fails.
      file: services/pqdns/client/src/stub.rs
      places: [MAX_SOCKETS]
      tests: ['tests/client/test_client_limits.py::test_too_many_queries_waiting_over_tcp_fail_the_run']
    - what: 'Open connections of `kind: serving`'
      limit: '{}'
      beyond: The trial fails. So it does at the machine's hard limit of open files.
      file: services/pqdns/client/src/load/connections.rs
      places: [MAX_OPEN_CONNECTIONS]
      tests: ['tests/kinds/test_serving.py::test_too_many_open_connections_fail_the_trial']
    - what: 'A query of `kind: serving`'
      limit: '{} s'
      beyond: It has failed.
      file: services/pqlab/src/pqlab/kinds/serving/load.py
      places: [QUERY_TIMEOUT_MS]
      tests: ['tests/kinds/test_serving.py::test_a_users_server_that_limits_its_rate_or_its_connections_is_named']
    - what: The wait for a cache flush, or for quiet links
      limit: '{} s'
      beyond: The client fails.
      file: services/pqdns/client/src/control.rs
      places: [PATIENCE]
      tests: ['services/pqdns/client/src/control.rs::a_reply_that_is_missing_or_endless_fails_the_flush']
    - what: The reply to such a request
      limit: '{} bytes'
      beyond: The client fails.
      file: services/pqdns/client/src/control.rs
      places: [MAX_REPLY_BYTES]
      tests: ['services/pqdns/client/src/control.rs::a_reply_that_is_missing_or_endless_fails_the_flush']
    - what: A capture, unzipped
      limit: '{} GiB'
      beyond: The rest is left out, with a warning.
      file: services/pqdns/client/src/capture/file.rs
      places: [MAX_BYTES]
      tests: ['services/pqdns/client/src/capture/file.rs::an_endless_capture_is_read_for_4_gib']
    - what: A packet of a capture
      limit: '{} MiB'
      beyond: Refused.
      file: services/pqdns/client/src/capture/file.rs
      places: [BUFFER_BYTES]
      tests: ['tests/client/test_client_limits.py::test_a_packet_over_2_mib_ends_the_reading']
    - what: The shaper's configuration file
      limit: '{} MiB'
      beyond: Refused.
      file: services/pqdns/link/src/shaper/config.rs
      places: [MAX_FILE_BYTES]
      tests: ['tests/link/test_shaper_limits.py::test_a_configuration_beyond_a_limit_is_refused']
    - what: The shaper's links
      limit: '{}'
      beyond: Refused.
      file: services/pqdns/link/src/shaper/config.rs
      places: [MAX_LINKS]
      tests: ['tests/link/test_shaper_limits.py::test_a_configuration_beyond_a_limit_is_refused']
    - what: The name of a link
      limit: '{} to {} characters'
      beyond: Refused.
      file: services/pqdns/link/src/shaper/config.rs
      places: [(#..=#).contains(&self.name.len())]
      tests: ['tests/link/test_shaper_limits.py::test_a_configuration_beyond_a_limit_is_refused']
    - what: A link's delay, which its jitter must not exceed
      limit: '{} s'
      beyond: Refused.
      file: services/pqdns/link/src/shaper/config.rs
      places: [MAX_DELAY_US]
      tests: ['tests/link/test_shaper.py::test_a_bad_configuration_is_refused_with_its_cause']
    - what: A link's rate
      limit: At least {} bit/s
      beyond: Refused.
      file: services/pqdns/link/src/shaper/config.rs
      places: [MIN_RATE_BPS]
      tests: ['tests/link/test_shaper.py::test_a_bad_configuration_is_refused_with_its_cause']
    - what: A link's MTU
      limit: '{} to {} bytes'
      beyond: Refused.
      file: services/pqdns/link/src/shaper/config.rs
      places: [(#..=#).contains(&self.mtu)]
      tests: ['tests/link/test_shaper.py::test_a_bad_configuration_is_refused_with_its_cause']
    - what: A command to the shaper
      limit: '{} bytes'
      beyond: Refused.
      file: services/pqdns/link/src/shaper/control.rs
      places: [MAX_LINE_BYTES]
      tests: ['tests/link/test_shaper_limits.py::test_a_command_over_4096_bytes_ends_the_shaper']
    - what: Frames that wait for the transmitter
      limit: '{} MiB'
      beyond: The frame is dropped as `queue-full`.
      file: services/pqdns/link/src/shaper/impairment.rs
      places: [QUEUE_BYTES]
      tests: ['services/pqdns/link/src/shaper/impairment.rs::a_full_queue_drops_until_the_transmitter_makes_room']
    - what: Frames in flight in one direction
      limit: '{} MiB'
      beyond: The frame is dropped as `queue-full`.
      file: services/pqdns/link/src/shaper/lane.rs
      places: [MAX_HELD_BYTES]
      tests: ['services/pqdns/link/src/shaper/lane.rs::memory_is_bounded_without_a_rate_and_comes_back']
    - what: Frames that wait to be read from an interface
      limit: '{}'
      beyond: '`kernel_drops`, which disturb the trial.'
      file: services/pqdns/link/src/shaper/port.rs
      places: [SLOTS]
      tests: ['tests/link/test_shaper.py::test_frames_beyond_the_ring_are_reported_as_kernel_drops']
    - what: Packets in a link's `queue`
      limit: '{}'
      beyond: The configuration is refused.
      file: services/pqdns/link/src/shaper/config.rs
      places: [MAX_QUEUE_PACKETS]
      tests: ['services/pqdns/link/src/shaper/config.rs::outages_and_queues_have_limits_and_need_their_partners']
  Zones:
    - what: Memory (the default of `--max-memory-mib`)
      limit: What the machine or control group has free, less one part in {}
      beyond: Refused while reading, before anything is signed.
      file: services/pqdns/zone/src/capacity.rs
      places: ['free - free / #']
      tests: ['tests/zone/test_zone_reading.py::test_zone_too_large_for_memory_is_refused']
    - what: The signed zone
      limit: The free disk
      beyond: Refused beforehand, by an estimate.
      tests: ['tests/zone/test_zone_signing.py::test_zone_too_large_for_the_disk_is_refused_beforehand']
    - what: '`sign --previous`: the signatures that it holds'
      limit: The free disk beside the output
      beyond: Refused while reading.
      tests: ['tests/zone/test_zone_signing.py::test_previous_signatures_that_do_not_fit_beside_the_output_are_refused']
    - what: '`sign --previous`: signatures of an RRset'
      limit: '{}'
      beyond: The rest are not looked at.
      file: services/pqdns/zone/src/verify/signatures.rs
      places: [MAX_SIGNATURES_PER_RRSET]
      tests: ['tests/zone/test_zone_resigning.py::test_only_64_signatures_of_an_rrset_are_looked_at']
    - what: Signed files whose checksums a key lists
      limit: '{}'
      beyond: The signatures of an older one are verified before they are kept.
      file: services/pqdns/zone/src/sign/checksums.rs
      places: [LISTED_FILES]
      tests: ['tests/zone/test_zone_resigning.py::test_a_key_keeps_the_checksums_of_eight_files']
    - what: A line, or a record in parentheses
      limit: '{} MiB'
      beyond: Refused.
      file: services/pqdns/zone/src/read/lexer.rs
      places: [MAX_ENTRY_BYTES]
      tests: ['tests/zone/test_zone_reading.py::test_mistake_is_refused_with_file_line_and_cause']
    - what: A name
      limit: '{} bytes'
      beyond: Refused.
      file: services/pqdns/zone/src/name.rs
      places: [MAX_BYTES]
      tests: ['tests/zone/test_zone_reading.py::test_mistake_is_refused_with_file_line_and_cause']
    - what: A label
      limit: '{} bytes'
      beyond: Refused.
      file: services/pqdns/zone/src/name.rs
      places: [MAX_LABEL_BYTES]
      tests: ['tests/zone/test_zone_reading.py::test_mistake_is_refused_with_file_line_and_cause']
    - what: A TTL
      limit: '{}'
      beyond: Refused.
      file: services/pqdns/zone/src/read/record.rs
      places: [MAX_TTL]
      tests: ['tests/zone/test_zone_reading.py::test_mistake_is_refused_with_file_line_and_cause']
    - what: A record's data, or an RRset as an answer
      limit: '{} bytes'
      beyond: Refused. If only the DNSKEY set or a signature makes it too large, there is a warning instead.
      file: services/pqdns/wire/src/message.rs
      places: [MAX_MESSAGE_BYTES]
      tests:
        - tests/zone/test_zone_reading.py::test_mistake_is_refused_with_file_line_and_cause
        - tests/zone/test_zone_signing.py::test_rrset_that_its_signature_makes_too_large_is_a_warning
    - what: What gzip unpacks to
      limit: '{} times its size, plus {} MiB'
      beyond: Refused.
      file: services/pqdns/zone/src/read/source.rs
      places: [MAX_GZIP_RATIO, GZIP_ALLOWANCE_BYTES]
      tests: ['tests/zone/test_zone_reading.py::test_file_that_is_no_zone_is_refused']
    - what: Nested levels of `$INCLUDE`
      limit: '{}'
      beyond: Refused.
      file: services/pqdns/zone/src/read/include.rs
      places: [MAX_DEPTH]
      tests: ['tests/zone/test_zone_reading.py::test_include_loops_and_explosions_are_refused']
    - what: Uses of `$INCLUDE`
      limit: '{}'
      beyond: Refused.
      file: services/pqdns/zone/src/read/include.rs
      places: [MAX_INCLUDES]
      tests: ['tests/zone/test_zone_reading.py::test_include_loops_and_explosions_are_refused']
    - what: Included files that are read again
      limit: '{} MiB'
      beyond: Refused.
      file: services/pqdns/zone/src/read/include.rs
      places: [MAX_REPEATED_BYTES]
      tests: ['tests/zone/test_zone_limits.py::test_files_are_read_again_only_up_to_256_mib']
    - what: Records from `$GENERATE`, in a whole zone
      limit: '{}'
      beyond: Refused.
      file: services/pqdns/zone/src/read/generate.rs
      places: [MAX_RECORDS]
      tests: ['tests/zone/test_zone_reading.py::test_mistake_is_refused_with_file_line_and_cause']
    - what: Text from `$GENERATE`, in a whole zone
      limit: '{} GiB'
      beyond: Refused.
      file: services/pqdns/zone/src/read/generate.rs
      places: [MAX_TEXT_BYTES]
      tests: ['tests/zone/test_zone_reading.py::test_mistake_is_refused_with_file_line_and_cause']
    - what: Keys asked for, or keys of one zone and algorithm in a folder
      limit: '{}'
      beyond: Refused.
      file: services/pqdns/zone/src/keys.rs
      places: [MAX_KEYS]
      tests:
        - tests/zone/test_zone_key_layouts.py::test_bad_keys_are_refused
        - tests/zone/test_zone_limits.py::test_a_folder_holds_16_keys_of_a_zone_and_algorithm
    - what: An inline public key
      limit: '{} bytes'
      beyond: Refused.
      file: services/pqdns/zone/src/layout.rs
      places: [MAX_PUBLIC_KEY_BYTES]
      tests: ['tests/zone/test_zone_signing.py::test_key_too_large_for_a_record_is_refused_before_anything_is_made']
    - what: A key's name
      limit: '{} characters'
      beyond: Refused.
      file: services/pqdns/zone/src/layout.rs
      places: [MAX_NAME_BYTES]
      tests: ['tests/zone/test_zone_limits.py::test_a_long_uri_or_key_name_is_refused']
    - what: A key file
      limit: '{} MiB'
      beyond: Refused.
      file: services/pqdns/crypto/src/keyfile.rs
      places: [MAX_FILE_BYTES]
      tests: ['tests/zone/test_zone_limits.py::test_a_key_file_over_4_mib_is_refused']
    - what: '`verify`: keys with one tag'
      limit: '{}'
      beyond: The zone is bogus.
      file: services/pqdns/zone/src/keys.rs
      places: [MAX_KEYS]
      tests: ['tests/zone/test_zone_limits.py::test_verify_tries_16_keys_of_a_tag_and_64_signatures_of_an_rrset']
    - what: '`verify`: signatures of an RRset'
      limit: '{}'
      beyond: The zone is bogus.
      file: services/pqdns/zone/src/verify/signatures.rs
      places: [MAX_SIGNATURES_PER_RRSET]
      tests: ['tests/zone/test_zone_limits.py::test_verify_tries_16_keys_of_a_tag_and_64_signatures_of_an_rrset']
    - what: '`verify`: NSEC3 iterations'
      limit: '{}'
      beyond: The zone is bogus, as with a second chain.
      file: services/pqdns/zone/src/verify/denial.rs
      places: [MAX_ITERATIONS]
      tests: ['tests/zone/test_zone_verifying.py::test_damage_is_found']
    - what: Warnings or problems that are listed
      limit: '{}'
      beyond: The rest are counted.
      file: services/pqdns/zone/src/error.rs
      places: [KEPT]
      tests: ['tests/zone/test_zone_reading.py::test_warnings_are_capped_and_counted']
    - what: Hosts that `inspect` lists
      limit: '{}'
      beyond: The rest are left out.
      file: services/pqdns/zone/src/inspect.rs
      places: [MAX_HOSTS]
      tests: ['tests/zone/test_zone_reading.py::test_inspect_lists_the_first_authoritative_hosts']
    - what: Keys, signing keys and lengths of validity that `inspect` notes
      limit: '{} of each'
      beyond: The rest are left out.
      file: services/pqdns/zone/src/read/old_keys.rs
      places: [MAX_NOTED]
      tests: ['tests/zone/test_zone_samples.py::test_inspect_notes_100_000_keys']
    - what: '`questions --count`'
      limit: '{}'
      beyond: Refused.
      file: services/pqdns/cli/src/commands/questions.rs
      places: [MAX_QUESTIONS]
      tests: ['tests/zone/test_zone_samples.py::test_bad_options_are_refused']
    - what: '`sizes --udp-size`'
      limit: '{} to {}'
      beyond: Refused.
      file: services/pqdns/cli/src/commands/sizes.rs
      places: [MIN_UDP_SIZE, MAX_UDP_SIZE]
      tests: ['tests/zone/test_zone_traffic.py::test_there_is_no_traffic_without_queries_in_the_zone']
    - what: Cases of `sizes`, `transfers` or `estimate`
      limit: '{}'
      beyond: Refused.
      file: services/pqdns/cli/src/commands/cases.rs
      places: [MAX_CASES]
      tests: ['tests/zone/test_zone_limits.py::test_too_many_cases_or_listed_answers_are_refused']
    - what: Answers of `--per-query`, over all cases
      limit: '{}'
      beyond: Refused.
      file: services/pqdns/cli/src/commands/sizes.rs
      places: [MAX_LISTED_ANSWERS]
      tests: ['tests/zone/test_zone_limits.py::test_too_many_cases_or_listed_answers_are_refused']
    - what: 'CoreDNS: NSEC3 iterations'
      limit: '{}'
      beyond: It does not start, as with a record that no message holds.
      file: services/coredns/signedzone/denial.go
      places: [maxIterations]
      tests: ['services/coredns/signedzone/load_test.go::TestBadZonesAreRefusedWithTheCause']
    - what: 'CoreDNS: aliases in one answer'
      limit: '{}'
      beyond: The answer ends there.
      file: services/coredns/signedzone/lookup.go
      places: [maxAliases]
      tests: ['services/coredns/signedzone/signedzone_test.go::TestALongAliasChainIsCutShort']
    - what: 'CoreDNS: a name'
      limit: '{} bytes'
      beyond: It does not start, or a DNAME gives YXDOMAIN.
      file: services/coredns/signedzone/name.go
      places: [maxNameBytes]
      tests: ['services/coredns/signedzone/name_test.go::TestNamesEndAt255Bytes']
    - what: 'CoreDNS: `max_udp_size`'
      limit: '{}'
      beyond: It does not start.
      file: services/coredns/signedzone/setup.go
      places: [largestUDPSize]
      tests: ['services/coredns/signedzone/setup_test.go::TestBadSettingsAreRefusedWithTheChoices']
  Service:
    - what: An upload or a bundle (the default of `--max-upload-mib`)
      limit: '{} MiB'
      beyond: '413'
      file: services/pqlab/src/pqlab/service/options.py
      places: ['max_upload_bytes: int = #']
      tests: ['tests/service/test_service_api.py::test_upload_over_the_limit_is_refused']
    - what: Any other request body
      limit: '{} MiB'
      beyond: 413. JSON that is nested too deeply to read gets 400.
      file: services/pqlab/src/pqlab/service/access/guard.py
      places: [MAX_JSON_BYTES]
      tests: ['tests/service/test_service_limits.py::test_a_body_that_is_too_large_or_deep_or_stalls_is_refused']
    - what: A pause within a request body
      limit: '{} s'
      beyond: '408'
      file: services/pqlab/src/pqlab/service/access/guard.py
      places: [MAX_SILENCE_S]
      tests: ['tests/service/test_service_limits.py::test_a_body_that_is_too_large_or_deep_or_stalls_is_refused']
    - what: A user's waiting runs (the default of `--max-queued`)
      limit: '{}'
      beyond: '429'
      file: services/pqlab/src/pqlab/service/options.py
      places: ['max_queued_per_user: int = #']
      tests: ['tests/service/test_service_limits.py::test_comparisons_plots_and_the_queue_have_limits']
    - what: Queries of a run
      limit: '{}'
      beyond: '422'
      file: services/pqlab/src/pqlab/service/experiments/service.py
      places: [MAX_QUERIES_PER_RUN]
      tests: ['tests/service/test_service_limits.py::test_a_request_beyond_a_limit_is_refused']
    - what: Files of a run
      limit: '{}'
      beyond: '422'
      file: services/pqlab/src/pqlab/service/fields.py
      places: [MAX_FILES]
      tests: ['tests/service/test_service_limits.py::test_a_request_beyond_a_limit_is_refused']
    - what: The name of such a file
      limit: '{} characters'
      beyond: '422'
      file: services/pqlab/src/pqlab/service/fields.py
      places: ['FileName = Annotated[…max_length=#']
      tests: ['tests/service/test_service_limits.py::test_a_request_beyond_a_limit_is_refused']
    - what: Tags of a run
      limit: '{}'
      beyond: 422. `pqlab run` refuses it too.
      file: services/pqlab/src/pqlab/service/fields.py
      places: ['Tags = Annotated[…max_length=#']
      tests:
        - tests/service/test_service_limits.py::test_a_request_beyond_a_limit_is_refused
        - tests/lab/test_lab_limits.py::test_a_run_takes_20_tags_of_60_characters
    - what: A tag
      limit: '{} characters'
      beyond: 422. `pqlab run` refuses it too.
      file: services/pqlab/src/pqlab/service/fields.py
      places: ['Tag = Annotated[…max_length=#']
      tests:
        - tests/service/test_service_limits.py::test_a_request_beyond_a_limit_is_refused
        - tests/lab/test_lab_limits.py::test_a_run_takes_20_tags_of_60_characters
    - what: Settings in the launch form
      limit: '{}'
      beyond: '422'
      file: services/pqlab/src/pqlab/service/experiments/schemas.py
      places: ['_Settings = Annotated[…max_length=#']
      tests: ['tests/service/test_service_limits.py::test_a_request_beyond_a_limit_is_refused']
    - what: Axes in the launch form
      limit: '{}'
      beyond: '422'
      file: services/pqlab/src/pqlab/service/experiments/schemas.py
      places: ['matrix: dict[_Key, _Axis] =…max_length=#']
      tests: ['tests/service/test_service_limits.py::test_a_request_beyond_a_limit_is_refused']
    - what: Values of one axis in the launch form
      limit: '{}'
      beyond: '422'
      file: services/pqlab/src/pqlab/service/experiments/schemas.py
      places: ['_Axis = Annotated[…max_length=#']
      tests: ['tests/service/test_service_limits.py::test_a_request_beyond_a_limit_is_refused']
    - what: One value in the launch form
      limit: '{} characters'
      beyond: '422'
      file: services/pqlab/src/pqlab/service/experiments/schemas.py
      places: ['_Text = Annotated[…max_length=#']
      tests: ['tests/service/test_service_limits.py::test_a_request_beyond_a_limit_is_refused']
    - what: Runs on one page
      limit: '{}'
      beyond: '422'
      file: services/pqlab/src/pqlab/service/runs/schemas.py
      places: ['limit: int = Field(…le=#']
      tests: ['tests/service/test_service_limits.py::test_a_request_beyond_a_limit_is_refused']
    - what: The text of a search
      limit: '{} characters'
      beyond: '422'
      file: services/pqlab/src/pqlab/service/runs/schemas.py
      places: ['_Words = Annotated[…max_length=#']
      tests: ['tests/service/test_service_limits.py::test_a_request_beyond_a_limit_is_refused']
    - what: Trials on one page
      limit: '{}'
      beyond: '422'
      file: services/pqlab/src/pqlab/service/trials/routes.py
      places: ['limit: Annotated[int, Query(…le=#']
      tests: ['tests/service/test_service_limits.py::test_a_request_beyond_a_limit_is_refused']
    - what: Samples on one page
      limit: '{}'
      beyond: '422'
      file: services/pqlab/src/pqlab/service/trials/schemas.py
      places: ['limit: int = Field(…le=#']
      tests: ['tests/service/test_service_limits.py::test_a_request_beyond_a_limit_is_refused']
    - what: Runs or cells that a comparison selects
      limit: '{}'
      beyond: '422'
      file: services/pqlab/src/pqlab/service/compare/schemas.py
      places: ['select: list[Ref] =…max_length=#']
      tests: ['tests/service/test_service_limits.py::test_a_request_beyond_a_limit_is_refused']
    - what: Rows of a comparison
      limit: '{}'
      beyond: '422'
      file: services/pqlab/src/pqlab/service/compare/subjects.py
      places: [MAX_ROWS]
      tests: ['tests/service/test_service_limits.py::test_comparisons_plots_and_the_queue_have_limits']
    - what: Metrics in an exported comparison
      limit: '{}'
      beyond: '422'
      file: services/pqlab/src/pqlab/service/exports/schemas.py
      places: ['metric: list[MetricId] =…max_length=#']
      tests: ['tests/service/test_service_limits.py::test_a_request_beyond_a_limit_is_refused']
    - what: Bars of a plot
      limit: '{}'
      beyond: 422, unless a page is named
      file: services/pqlab/src/pqlab/service/charts/plots.py
      places: [MAX_BARS]
      tests: ['tests/service/test_service_limits.py::test_comparisons_plots_and_the_queue_have_limits']
    - what: Lines of a plot
      limit: '{}'
      beyond: 422, unless a page is named
      file: services/pqlab/src/pqlab/service/charts/plots.py
      places: [MAX_LINES]
      tests: ['tests/service/test_service_limits.py::test_comparisons_plots_and_the_queue_have_limits']
    - what: What a bundle unpacks to
      limit: '{} times the upload limit'
      beyond: '422'
      file: services/pqlab/src/pqlab/service/exports/bundle.py
      places: [_EXPANSION]
      tests: ['tests/service/test_service_limits.py::test_a_bundle_that_unpacks_to_too_much_is_refused']
    - what: A bundle's manifest
      limit: '{} MiB'
      beyond: '422'
      file: services/pqlab/src/pqlab/service/exports/bundle.py
      places: [_MAX_MANIFEST_BYTES]
      tests: ['tests/service/test_service_limits.py::test_a_bundle_that_unpacks_to_too_much_is_refused']
    - what: One trial's samples in a bundle
      limit: '{} MiB, and no more queries than a trial can have'
      beyond: '422'
      file: services/pqlab/src/pqlab/service/exports/bundle.py
      places: [_MAX_SAMPLES_BYTES]
      tests: ['tests/service/test_service_limits.py::test_a_bundles_samples_have_limits']
    - what: Starts of the service during which a run finishes no trial
      limit: '{}'
      beyond: The run fails.
      file: services/pqlab/src/pqlab/service/scheduler/execution.py
      places: [MAX_FRUITLESS_STARTS]
      tests: ['tests/service/test_service_limits.py::test_a_run_that_five_starts_did_not_advance_fails']
    - what: Free disk
      limit: At least {} MiB
      beyond: The run fails.
      file: services/pqlab/src/pqlab/service/scheduler/disk.py
      places: [_LEAST_FREE_BYTES]
      tests: ['tests/service/test_service_faults.py::test_full_disk_fails_the_run_and_spares_the_earlier_one']
    - what: The wait for SQLite's lock
      limit: '{} s'
      beyond: '503'
      file: services/pqlab/src/pqlab/store/store.py
      places: [_BUSY_TIMEOUT_S]
      tests: ['tests/service/test_service_limits.py::test_a_database_that_stays_locked_gives_503']
    - what: A client's wait for the service's reply
      limit: '{} s'
      beyond: The command fails.
      file: services/pqlab/src/pqlab/client.py
      places: ['httpx.Timeout(#,']
      tests: ['tests/service/test_service_limits.py::test_a_client_gives_up_on_a_silent_service']
    - what: A client's wait for a connection
      limit: '{} s'
      beyond: The command fails.
      file: services/pqlab/src/pqlab/client.py
      places: [httpx.Timeout(…connect=#]
      tests: ['tests/service/test_service_limits.py::test_a_client_gives_up_on_a_silent_service']
    - what: A token
      limit: At least {} characters
      beyond: Refused.
      file: services/pqlab/src/pqlab/service/policy.py
      places: [MIN_TOKEN_LENGTH]
      tests: ['tests/service/test_service_limits.py::test_a_short_token_or_a_huge_file_of_them_is_refused']
    - what: '`--tokens-file`'
      limit: '{} MiB'
      beyond: Refused.
      file: services/pqlab/src/pqlab/cli/serve.py
      places: [MAX_TOKENS_BYTES]
      tests: ['tests/service/test_service_limits.py::test_a_short_token_or_a_huge_file_of_them_is_refused']
    - what: The wait of `pqlab run --server` for a service that is down
      limit: '{} s'
      beyond: The command fails, but the run goes on.
      file: services/pqlab/src/pqlab/client.py
      places: [RESTART_PATIENCE_S]
      tests: ['tests/service/test_remote_runs.py::test_a_client_gives_up_on_a_service_that_stays_away']
  Bounds that refuse nothing:
    - what: Sockets that stay open after their exchanges
      limit: '{}, or a third of the open-file limit'
      beyond: The oldest closes.
      file: services/pqdns/sidecar/src/resolver/ports.rs
      places: [MAX_LINGERING]
    - what: Datagrams of a capture that wait for IP fragments
      limit: '{}'
      beyond: The oldest is read as far as it goes.
      file: services/pqdns/client/src/capture/fragments.rs
      places: [MAX_DATAGRAMS]
    - what: A datagram's wait for its IP fragments
      limit: '{} s'
      beyond: The oldest is read as far as it goes.
      file: services/pqdns/client/src/capture/fragments.rs
      places: [LIFE_S]
    - what: Directions of a capture's TCP connections that are followed at once
      limit: '{}'
      beyond: The longest idle one ends.
      file: services/pqdns/client/src/capture/messages.rs
      places: [MAX_STREAMS]
    - what: Tunnels around one packet of a capture
      limit: '{}'
      beyond: The packet is not read.
      file: services/pqdns/client/src/capture/messages.rs
      places: [MAX_TUNNELS]
    - what: Segments of a captured connection that wait for an earlier segment
      limit: '{}'
      beyond: That segment counts as not captured.
      file: services/pqdns/client/src/capture/streams.rs
      places: [MAX_EARLY_SEGMENTS]
    - what: Unanswered calls on the channel between resolver and sidecar
      limit: '{}'
      beyond: Further ones wait unread.
      file: services/pqdns/sidecar/src/resolver/channel.rs
      places: [MAX_UNANSWERED]
    - what: Dropped datagrams in an exchange's trace
      limit: '{}'
      beyond: The rest are only counted.
      file: services/pqdns/sidecar/src/resolver/upstream/trace.rs
      places: [MAX_LISTED_DROPS]
    - what: Kinds of answer whose size is remembered, for a server
      limit: '{}'
      beyond: It learns afresh.
      file: services/pqdns/delivery/src/asking/recent.rs
      places: [MAX_REMEMBERED]
    - what: Ladders of one series that a server sidecar keeps
      limit: '{}'
      beyond: The oldest is dropped.
      file: services/pqdns/delivery/src/ladders.rs
      places: [MAX_LADDERS]
    - what: All ladders that a server sidecar keeps
      limit: '{} MiB'
      beyond: It learns them afresh.
      file: services/pqdns/delivery/src/ladders.rs
      places: [MAX_BYTES]
    - what: Queries that a middlebox remembers
      limit: '{}'
      beyond: It forgets the older ones.
      file: services/pqdns/link/src/shaper/middlebox.rs
      places: [MAX_QUERIES_PER_GENERATION]
    - what: How long a middlebox remembers a query, at least
      limit: '{} s'
      beyond: It forgets the older ones.
      file: services/pqdns/link/src/shaper/middlebox.rs
      places: [GENERATION]
    - what: Fragmented datagrams that the shaper follows
      limit: '{}'
      beyond: It starts afresh.
      file: services/pqdns/link/src/shaper/packet.rs
      places: [MAX_UNFINISHED_DATAGRAMS]
    - what: Links of a testbed, if each is to be probed
      limit: '{}'
      beyond: Only one of each set of equal links is probed.
      file: services/pqlab/src/pqlab/testbed/probes.py
      places: [MOST_PROBED_ALIKE]
    - what: Links that are probed at once
      limit: '{}'
      beyond: The others wait.
      file: services/pqlab/src/pqlab/testbed/probes.py
      places: [MOST_AT_ONCE]
    - what: Probes that an echo remembers
      limit: '{}'
      beyond: The oldest is dropped.
      file: services/pqdns/link/src/calibration/echo.rs
      places: [MAX_PEERS]
    - what: Aliases that `sizes` follows
      limit: '{}'
      beyond: The answer ends, as CoreDNS's does.
      file: services/pqdns/zone/src/sizes/lookup.rs
      places: [MAX_ALIASES]
    - what: Pages of a run's charts
      limit: '{}'
      beyond: The rest are not drawn.
      file: services/pqlab/src/pqlab/analysis/report_files.py
      places: [MAX_PAGES]
    - what: A log, through the API
      limit: '{} MiB'
      beyond: Only its end is sent.
      file: services/pqlab/src/pqlab/service/trials/service.py
      places: [_LOG_TAIL_BYTES]
    - what: A query's trace, through the API
      limit: '{} MiB'
      beyond: It counts as damaged.
      file: services/pqlab/src/pqlab/service/trials/service.py
      places: [_MAX_TRACE_BYTES]
    - what: Uploads that are listed
      limit: '{}'
      beyond: The oldest are left out.
      file: services/pqlab/src/pqlab/service/uploads/service.py
      places: [_LISTED]
    - what: Cells for which the form disables choices
      limit: '{}'
      beyond: None is disabled.
      file: services/pqlab/src/pqlab/service/experiments/choices.py
      places: [_MAX_CELLS]
    - what: Queries read for a percentile that is not stored
      limit: '{}'
      beyond: '422'
      file: services/pqlab/src/pqlab/service/compare/percentiles.py
      places: [MAX_QUERIES_READ]
      tests: ['tests/service/test_resume.py::test_a_percentile_is_not_computed_from_too_many_queries']

# The ends of each range, in either order, or only its upper end. tests/limits tries them.
options:
  - option: pqlab run --jobs
    file: services/pqlab/src/pqlab/cli/run.py
    place: '"--jobs",…IntRange(#, #)'
  - option: pqlab serve --max-runs
    file: services/pqlab/src/pqlab/cli/serve.py
    place: '"--max-runs",…IntRange(#, #)'
  - option: pqdns sign --threads
    file: services/pqdns/zone/src/parallel.rs
    place: (#..=#).contains(count)
  - option: pqdns generate --scale
    file: services/pqdns/zone/src/shape.rs
    place: 'scale <= #'
  - option: pqdns sizes --sample
    file: services/pqdns/cli/src/commands/sizes.rs
    place: 'range(#..=#))] sample:'
  - option: pqdns capture --limit
    file: services/pqdns/cli/src/commands/capture.rs
    place: 'range(#..=#))] limit:'
  - option: pqdns primitives --seconds
    file: services/pqdns/cli/src/commands/primitives.rs
    place: (#..=#).contains(seconds)
  - option: pqdns primitives --message-bytes
    file: services/pqdns/cli/src/commands/primitives.rs
    place: '!(#).range(#..))] message_bytes:'
  - option: pqdns resolver --cache-mib
    file: services/pqdns/cli/src/commands/resolver.rs
    place: 'range(#..=#))] cache_mib:'
  - option: pqdns server-sidecar --state-bytes
    file: services/pqdns/delivery/src/settings.rs
    place: 'self.state_bytes, #..=#'
  - option: pqdns server-sidecar --atr-delay-us
    file: services/pqdns/delivery/src/atr.rs
    place: 'minimum: #,…maximum: #'
  - option: pqdns resolver-sidecar --window
    file: services/pqdns/delivery/src/settings.rs
    place: 'self.window, #..=#'
  - option: pqdns resolver-sidecar --retries
    file: services/pqdns/delivery/src/settings.rs
    place: 'self.retries, #..=#'
  - option: pqdns resolver-sidecar --kept-connections
    file: services/pqdns/delivery/src/settings.rs
    place: 'self.kept_connections, #..=#'
  - option: pqdns resolver-sidecar --retransmit-timer-us
    file: services/pqdns/delivery/src/settings.rs
    place: 'timer_us, #..=#'
  - option: pqdns client --timeout-ms
    file: services/pqdns/client/src/run.rs
    place: 'range(#..=#))] pub timeout_ms:'
  - option: pqdns client --rate
    file: services/pqdns/cli/src/commands/client.rs
    place: (#..=#).contains(rate)
  - option: pqdns client --clients
    file: services/pqdns/client/src/run.rs
    place: 'range(#..=#))] pub clients:'
  - option: pqdns client --linger-ms
    file: services/pqdns/cli/src/commands/client.rs
    place: 'range(..=#))] linger_ms:'
  - option: pqdns load --duration-ms
    file: services/pqdns/cli/src/commands/load.rs
    place: 'range(#..=#))] duration_ms:'
  - option: pqdns load --timeout-ms
    file: services/pqdns/cli/src/commands/load.rs
    place: 'range(#..=#))] timeout_ms:'
  - option: pqdns load --window
    file: services/pqdns/cli/src/commands/load.rs
    place: '!(#).range(#..))] window:'
  - option: pqdns load --tcp-window
    file: services/pqdns/cli/src/commands/load.rs
    place: '!(#).range(#..))] tcp_window:'
  - option: pqdns wait --timeout-ms
    file: services/pqdns/cli/src/commands/wait.rs
    place: 'range(#..=#))] timeout_ms:'
  - option: pqdns probe --mtu
    file: services/pqdns/link/src/calibration/session.rs
    place: '!(#).range(#..))] pub mtu:'
  - option: pqdns probe --delay-us
    file: services/pqdns/link/src/calibration/session.rs
    place: 'range(..=#))] pub delay_us:'
  - option: pqdns probe --jitter-us
    file: services/pqdns/link/src/calibration/session.rs
    place: 'range(..=#))] pub jitter_us:'
  - option: pqdns probe --reorder-delay-us
    file: services/pqdns/link/src/calibration/session.rs
    place: 'range(..=#))] pub reorder_delay_us:'
