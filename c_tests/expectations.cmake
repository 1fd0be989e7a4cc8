# What each case must do:  expect(NAME  BARE REPAIR CHECK  FINDING  MORE...)
#
# BARE, REPAIR and CHECK are how it ends without the shim, with it, and with mode=check:
#   passes, fails, an exit status, `any` (only the finding counts) or `-` (not run).
# FINDING is RULE[/SEVERITY[/ACTION]], which must be reported; `silent`, for no warning or error; or
#   no-RULE, for silent and no note of that rule either. Any other warning or error fails the test.
#
#   CASE name           the case to run, if it is not NAME
#   BUILDS ...          builds that matter for it beside `shared` (see cmake/programs.cmake)
#   HOLDS, LACKS regex  about the finding
#   ALSO rule...        other rules that it may raise
#   STDOUT regex        about the output of a run that gets to its end
#   STDERR regex        about what the shim prints
#   OPTIONS text        more for CUWARDEN_OPTIONS
#   ENV name=value...   more for the environment
#   PRELOAD text        LD_PRELOAD, with SHIM for the shim
#   COMMAND ...         something else to run
#   SIMULATED           needs the simulator

# LeakSanitizer sees neither the threads that a forked child has lost nor an unloaded library.
set(no_leak_check ENV ASAN_OPTIONS=detect_leaks=0)

set(program openmp_sgemm)
expect(openmp_sgemm                                      fails  passes fails  workspace-race/error/repaired
  HOLDS openmp_sgemm.c ALSO per-thread-stream-alias STDOUT "^0 of 32 results are wrong")

foreach(program api_c api_cpp)
  expect(${program}                                      passes passes passes invalid-handle/error/refused)
endforeach()

set(program core)

# cases/sharing.cpp
expect(stream_set_during_a_call                          fails  passes fails  handle-race/error/repaired
  HOLDS "cublasSetStream.*sharing.cpp" BUILDS static plugin)
expect(same_stream_set_during_a_call                     passes passes passes no-handle-handover)
expect(stream_replaced_before_each_use                   fails  passes fails  handle-race/warning/repaired)
expect(first_chooser_computes_during_the_lasts_calls     fails  passes fails  handle-race/warning/repaired)
expect(last_chooser_computes_during_the_firsts_calls     fails  passes fails  handle-race/warning/repaired)
expect(configured_once_then_used_at_once                 passes passes passes no-handle-handover)
expect(lock_held_from_choice_to_call                     passes passes passes no-handle-handover)
expect(stream_handed_to_a_thread_that_chose_another      passes passes passes handle-handover/note)
expect(task_moves_between_threads                        passes passes passes silent)
expect(choice_ends_with_its_thread                       passes passes passes silent)
expect(earlier_choice_destroyed                          passes passes passes silent BUILDS static)

# cases/host_waits.cpp
expect(earlier_choice_blocked_by_a_host_function         passes passes passes silent BUILDS static)
expect(last_choice_blocked_by_a_host_function            passes passes passes silent)
expect(earlier_null_stream_waits_for_a_blocked_stream    passes passes passes silent)
expect(earlier_choice_blocked_by_a_graph                 passes passes passes silent)
expect(unused_choice_blocked_by_a_graph                  passes passes passes silent)
expect(held_stream_chosen_and_then_replaced              fails  passes fails  handle-handover/note)
expect(earlier_choice_has_a_graph_that_waits_for_an_event passes passes passes silent BUILDS static)
expect(earlier_choice_waits_for_an_event_that_a_graph_recorded_again passes passes passes silent BUILDS static)
expect(earlier_choice_waits_for_memory_from_a_pool       passes passes passes silent BUILDS static)
expect(earlier_choice_launches_a_graph_that_a_held_stream_has passes passes passes silent)
expect(earlier_choice_follows_a_held_stream_through_the_legacy_one passes passes passes silent)
expect(stream_replaced_after_the_host_waits_have_ended   fails  passes fails  handle-handover/note)
expect(thread_ends_with_its_per_thread_stream_held       passes passes passes silent SIMULATED)

# cases/settings.cpp
expect(every_setting_set_during_a_call                   fails  passes fails  handle-race/error/repaired)
expect(every_setting_handed_over                         passes passes passes silent)
expect(settings_saved_set_and_restored                   passes passes passes silent)
expect(math_mode_set_during_a_call                       fails  passes fails  handle-race/error/repaired)
expect(math_mode_replaced_before_each_use                fails  passes fails  handle-race/warning/repaired)
expect(math_mode_handed_to_a_thread_that_chose_another   passes passes passes silent)
expect(math_mode_handed_over_after_a_restore             passes passes passes silent)
expect(math_mode_restored_during_a_call                  passes passes passes handle-race/error/repaired)
expect(bad_values_keep_their_status                      passes passes passes silent)
expect(bad_values_keep_their_status_in_a_race            passes passes passes handle-race/error)
expect(last_error_is_left_alone                          passes passes passes silent BUILDS static)

# cases/scalars.cpp
expect(stack_scalars_in_device_mode                      fails  passes fails  pointer-mode-mismatch/error/repaired
  HOLDS scalars.cpp)
expect(device_scalars_in_host_mode                       fails  passes fails  pointer-mode-mismatch/error/repaired)
expect(pinned_and_managed_scalars_suit_both_modes        passes passes passes silent)
expect(pointer_mode_replaced_before_each_use             fails  passes -      handle-race/warning/repaired)

# cases/lanes.cpp
expect(many_threads_race                                 fails  passes fails  handle-race/error/repaired)
expect(many_threads_race_for_one_lane                    -      passes -      handle-race/error/repaired
  CASE many_threads_race OPTIONS max_lanes=1)
expect(calls_wait_for_a_workspace_and_one_lane           -      passes -      pointer-mode-mismatch/error/repaired
  OPTIONS max_lanes=1)
expect(a_waiting_call_takes_whichever_lane_falls_idle    -      passes -      handle-race/error/repaired
  OPTIONS max_lanes=2)
expect(a_newcomer_to_a_race_gets_a_value_that_was_only_repeated - passes -    handle-race/error/repaired)
expect(lanes_end_with_their_handle                       fails  passes fails  handle-race/error/repaired SIMULATED)
expect(race_when_no_lane_can_be_created                  fails  passes fails  handle-race/error/repaired SIMULATED)
expect(race_when_memory_is_nearly_full                   fails  passes fails  handle-race/error/repaired SIMULATED)
expect(race_when_no_event_can_be_created                 fails  passes fails  handle-race/warning SIMULATED)

# cases/scarcity.cpp
expect(lanes_give_way_to_an_allocation                   -      passes -      handle-race/error/repaired SIMULATED)
expect(lanes_give_way_to_a_handle                        -      passes -      handle-race/error/repaired SIMULATED)
expect(capture_begins_while_lanes_are_destroyed          -      passes -      handle-race/error/repaired SIMULATED)
expect(handles_churn_during_a_capture                    fails  passes fails  capture-conflict/error/repaired SIMULATED)
expect(spare_workspaces_give_way_to_an_allocation        fails  passes fails  workspace-race/error/repaired SIMULATED)
expect(workspace_race_when_nothing_can_be_allocated      fails  passes fails  workspace-race/error/repaired SIMULATED)
expect(workspace_race_when_no_event_can_be_created       fails  passes fails  workspace-race/error/repaired SIMULATED)

# cases/thread_ends.cpp
expect(threads_end_with_work_on_their_per_thread_streams fails  passes fails  workspace-race/error/repaired
  ALSO per-thread-stream-alias SIMULATED)
expect(racing_thread_ends_between_its_choice_and_its_call fails passes any    handle-race/error/repaired)
expect(thread_ends_in_the_middle_of_a_capture            passes passes passes capture-conflict/error SIMULATED)

# cases/workspaces.cpp
expect(workspace_on_two_streams                          fails  passes fails  workspace-race/error/repaired
  HOLDS workspaces.cpp BUILDS static)
expect(workspace_on_two_handles                          fails  passes fails  workspace-race/error/repaired)
expect(workspaces_overlap                                fails  passes fails  workspace-race/error/repaired)
expect(workspace_event_recorded_too_early                fails  passes fails  workspace-race/error/repaired)
# The shim can't be sure of this race, so it repairs it without a word.
expect(workspace_legacy_stream_used_too_late             fails  passes fails  silent)
# Whether the branches of a graph really run at once is up to the device.
expect(workspace_on_two_branches_of_a_graph              -      passes any    workspace-race/error/repaired)
expect(workspace_on_a_second_stream_after_many_calls     fails  passes fails  workspace-race/error/repaired)
expect(workspace_ordered_by_an_event_after_many_calls    passes passes passes silent)
expect(workspace_on_two_streams_with_host_functions      fails  passes fails  workspace-race/note)
expect(workspace_ordered_by_results_on_the_host          passes passes passes no-workspace-race)
expect(workspaces_side_by_side                           passes passes passes silent)
expect(workspace_dropped_by_setting_the_stream           passes passes passes silent)
expect(workspace_on_two_handles_and_one_stream           passes passes passes silent)
expect(workspace_ordered_by_events                       passes passes passes silent BUILDS static)
expect(workspace_ordered_through_other_streams           passes passes passes silent BUILDS per_thread)
expect(workspace_ordered_by_the_legacy_stream            passes passes passes silent BUILDS per_thread)
expect(workspace_ordered_by_a_memset_on_the_legacy_stream passes passes passes silent BUILDS per_thread)
expect(workspace_handed_on_by_a_memory_pool              passes passes passes silent BUILDS static)
expect(workspace_ordered_by_the_host                     passes passes passes silent BUILDS per_thread)
expect(workspace_ordered_by_an_event_on_the_null_stream  passes passes passes silent BUILDS per_thread)
expect(workspace_ordered_by_capture_edges                passes passes passes silent BUILDS static)

# cases/per_thread_stream.cpp. Old versions of cuBLAS kept scratch memory by the stream's value.
set(old_cublas ENV SIM_SCRATCH_BY_STREAM_VALUE=1 SIMULATED)
expect(per_thread_streams_overlap                        passes passes passes per-thread-stream-alias/warning/repaired
  HOLDS per_thread_stream.cpp BUILDS per_thread)
expect(per_thread_streams_share_scratch                  fails  passes fails  per-thread-stream-alias/warning/repaired
  CASE per_thread_streams_overlap ${old_cublas})
expect(per_thread_streams_when_no_stream_can_be_created  fails  passes fails  per-thread-stream-alias/warning
  ${old_cublas})
expect(per_thread_streams_share_a_workspace              fails  passes fails  workspace-race/error/repaired
  ALSO per-thread-stream-alias BUILDS per_thread)
expect(per_thread_streams_on_handles_of_their_own        passes passes passes silent)
expect(per_thread_streams_ordered_by_an_event            passes passes passes silent BUILDS per_thread)
expect(per_thread_streams_synchronized_in_turn           passes passes passes silent BUILDS per_thread)
expect(per_thread_streams_ordered_by_results_on_the_host passes passes passes silent)

# cases/capture.cpp
expect(stream_replaced_while_both_capture                fails  passes fails  handle-race/warning/repaired)
expect(proven_race_under_global_capture                  fails  passes fails  handle-race/error/repaired)
expect(stream_handed_over_under_capture                  passes passes passes silent)
expect(handle_destroyed_during_a_capture                 fails  passes fails  capture-conflict/error/repaired
  HOLDS "capture.cpp.*destroyed the handle.*capture.cpp.*began the capture" BUILDS static)
expect(handle_created_during_a_capture                   fails  passes fails  capture-conflict/error/repaired)
expect(handle_destroyed_after_a_capture                  passes passes passes silent BUILDS static)

# cases/lifetimes.cpp
expect(handle_used_after_destroy                         fails  passes any    use-after-destroy/error/refused
  HOLDS cublasDestroy)
expect(handle_destroyed_during_a_call                    fails  passes -      use-after-destroy/error)
expect(handle_never_created                              fails  passes fails  invalid-handle/error/refused)
expect(handles_and_streams_replaced                      passes passes passes no-handle-churn BUILDS static)
expect(stream_destroyed_under_its_handle                 fails  passes any    destroyed-stream/error/repaired
  HOLDS lifetimes.cpp BUILDS static)
expect(stream_destroyed_after_thousands_of_others        -      passes -      destroyed-stream/error/refused
  HOLDS "used the stream.*lifetimes.cpp.*destroyed the stream" BUILDS static)
expect(stream_used_after_destroy                         fails  passes any    destroyed-stream/error/refused
  BUILDS per_thread)
expect(stream_destroyed_with_work_in_flight              passes passes passes silent)
expect(handle_used_after_reset                           fails  passes fails  use-after-reset/error/repaired
  BUILDS static)
expect(new_handle_after_reset                            passes passes passes silent BUILDS static)

# cases/loops.cpp
expect(loop_then_stream_destroyed                        -      passes any    destroyed-stream/error/repaired)
expect(loop_of_launches_then_stream_destroyed            -      passes any    destroyed-stream/error/refused
  BUILDS static)
expect(loop_then_handle_destroyed                        -      passes any    use-after-destroy/error/refused)
expect(loop_then_reset                                   -      passes any    use-after-reset/error/repaired)
expect(loop_then_scalar_on_the_device                    fails  passes fails  pointer-mode-mismatch/error/repaired)
expect(loop_then_pointer_mode_set                        fails  passes fails  pointer-mode-mismatch/error/repaired)
expect(loop_then_stream_set_and_set_back                 passes passes passes silent)
expect(loop_then_stream_set_by_another_thread            fails  passes fails  handle-handover/note)
expect(loop_of_launches_then_a_fault                     passes passes passes device-fault/error/none
  HOLDS "kernels::fill" BUILDS static)
expect(loop_of_configured_launches_then_a_destroyed_stream - passes any    destroyed-stream/error/refused
  BUILDS static)
expect(loop_of_configured_launches_then_another_kernel_faults passes passes passes device-fault/error/none
  HOLDS "kernels::wild_write" LACKS "kernels::fill" BUILDS static)
expect(loop_of_graph_launches_then_a_destroyed_stream    -      passes any    destroyed-stream/error/refused
  BUILDS static)
expect(loop_of_queries_then_stream_destroyed             -      passes any    destroyed-stream/error/refused)
expect(loop_of_mode_switches_then_handed_over            passes passes passes silent)
expect(loop_of_mode_switches_then_not_switched_back      fails  passes fails  pointer-mode-mismatch/error/repaired)

# cases/workspace_loops.cpp
expect(workspace_loop_goes_on_beside_a_second_stream     fails  passes fails  workspace-race/error/repaired)
expect(workspace_loop_goes_on_after_a_second_stream      fails  passes fails  workspace-race/error/repaired)
expect(workspace_loop_ends_before_a_second_stream        passes passes passes silent)
expect(workspace_loop_ends_with_the_stream_and_is_handed_over passes passes passes silent)
expect(workspace_loop_ends_with_a_refused_call_from_a_new_line passes passes passes silent)
expect(workspace_loop_ends_with_a_refused_repeat         passes passes passes silent)
expect(workspace_loop_is_in_flight_behind_a_refused_call fails  passes fails  workspace-race/error/repaired)
expect(workspace_loop_is_interrupted_on_its_own_stream   fails  passes any    silent SIMULATED)

# cases/handle_counts.cpp
expect(handles_abandoned                                 passes passes passes handle-growth/warning/none
  HOLDS handle_counts.cpp)
expect(handles_abandoned_unused                          passes passes passes handle-growth/warning/none)
expect(handles_abandoned_before_a_reset                  passes passes passes handle-growth/warning/none)
expect(handles_pooled                                    passes passes passes silent)
expect(large_pool_tried_as_it_is_filled                  passes passes passes silent)
expect(pool_idles_while_other_handles_churn              passes passes passes silent)
expect(recycled_handles_look_new                         passes passes passes handle-churn/note)
expect(recycling_destroy_waits_for_the_device            passes passes passes handle-churn/note)
expect(recycling_across_a_reset                          passes passes passes handle-churn/note BUILDS static)
expect(recycled_handles_give_way_to_an_allocation        passes passes passes handle-churn/note SIMULATED)
expect(recycled_handles_count_as_free_memory             passes passes passes handle-churn/note SIMULATED)

# cases/exit.cpp
set(everywhere BUILDS static library plugin)
set(late_or_busy "(call-at-exit|exit-with-workers)/warning")
expect(calls_in_a_static_destructor                      fails  passes fails  call-at-exit/warning/repaired
  HOLDS exit.cpp STDOUT released ${everywhere} per_thread)
expect(calls_in_an_exit_handler                          fails  passes fails  call-at-exit/warning/repaired
  STDOUT released ${everywhere})
expect(kernel_of_another_file_launched_at_exit           fails  passes fails  call-at-exit/warning/repaired
  STDOUT released ${everywhere})
expect(calls_in_a_destructor_that_runs_in_time           passes passes passes silent STDOUT released ${everywhere})
expect(calls_in_thread_local_destructors                 passes passes passes silent
  STDOUT "released.*released" ${everywhere})
expect(thread_local_destructor_of_a_thread_joined_late   fails  passes fails  ${late_or_busy}
  STDOUT released ${everywhere})
expect(main_returns_while_workers_compute                fails  passes fails  exit-with-workers/warning/repaired
  ALSO call-at-exit STDOUT "buffered output" ${everywhere} per_thread)
expect(worker_exits_while_others_compute                 fails  7      fails  exit-with-workers/warning/repaired
  ALSO call-at-exit STDOUT "buffered output" BUILDS static)
expect(workers_joined_by_a_late_destructor               fails  passes fails  ${late_or_busy}
  STDOUT joined BUILDS static)
expect(workers_joined_by_a_destructor_that_runs_in_time  passes passes passes silent STDOUT joined BUILDS static)
expect(main_returns_while_a_worker_idles                 passes passes passes silent BUILDS static)

# cases/device_faults.cpp
expect(kernel_faults_between_innocent_ones               passes passes passes device-fault/error/none
  HOLDS "kernels::wild_write" BUILDS static)
expect(faulting_kernel_named_exactly                     -      passes -      device-fault/error/none
  CASE kernel_faults_between_innocent_ones OPTIONS sync_launches=1 HOLDS "kernels::wild_write" LACKS "kernels::fill"
  BUILDS static)
expect(errors_that_do_not_stick                          passes passes passes silent)

# cases/stacks.cpp
expect(first_calls_on_a_small_stack                      fails  passes passes small-stack/warning/repaired)
expect(first_calls_on_a_modest_stack                     passes passes passes silent)
expect(shallow_calls_on_a_small_stack                    passes passes passes silent)

# cases/entry_points.cpp and cases/legacy_api.cpp
expect(one_product                                       passes passes passes silent BUILDS plugin)
expect(long_and_wide_argument_lists                      passes passes passes silent)
expect(xt_api                                            passes passes passes silent)
expect(legacy_api                                        passes passes passes silent)

# Options
set(race CASE stream_set_during_a_call)
set(suppressions "${CMAKE_CURRENT_LIST_DIR}/suppressions")
expect(unknown_option                                    -      passes -      handle-race/error/repaired
  ${race} OPTIONS colour=red STDERR "colour=red.*max_lanes")
expect(halt_on_error                                     -      fails  -      handle-race/error
  ${race} OPTIONS halt_on_error=1 STDOUT "^$")
expect(exitcode_after_a_finding                          -      42     -      handle-race/error/repaired
  ${race} OPTIONS exitcode=42 STDOUT "reached the end")
expect(exitcode_after_a_note                             -      passes -      handle-handover/note
  CASE stream_handed_to_a_thread_that_chose_another OPTIONS exitcode=42:halt_on_error=1)
expect(suppression_keeps_the_repair                      -      passes -      silent
  ${race} OPTIONS "exitcode=42:suppressions='${suppressions}/matching.txt'" STDERR "^[^\n]*\n?$")
expect(suppressions_that_do_not_match                    -      passes -      handle-race/error/repaired
  ${race} OPTIONS "suppressions='${suppressions}/not_matching.txt'")

if(UNIX)
  expect(report_on_a_full_disk                           -      passes -      silent
    ${race} OPTIONS report=/dev/full STDERR "handle-race")
  expect(mismatched_cublaslt                             passes passes passes mixed-versions/warning/none
    CASE one_product ENV "LD_LIBRARY_PATH=${SIM_LIBRARY_DIR}/mismatched" SIMULATED)

  # cases/posix/cancellation.cpp. A real driver has cancellation points of its own.
  expect(thread_cancelled_at_the_first_call              passes passes passes silent SIMULATED)
  expect(thread_cancelled_at_a_finding                   passes passes passes invalid-handle/error/refused SIMULATED)

  # cases/posix/signals.cpp. A real driver may hold a lock when the signal comes.
  expect(exit_from_a_signal_handler_inside_a_call        passes passes passes silent STDOUT released SIMULATED)

  # cases/posix/fork.cpp
  expect(child_uses_its_parents_handle                   fails  passes fails  call-after-fork/error/refused
    HOLDS fork.cpp BUILDS static ${no_leak_check})
  expect(loop_then_fork                                  -      passes any    call-after-fork/error/refused
    ${no_leak_check})
  expect(children_leave_cuda_alone                       passes passes passes silent ${no_leak_check})
  expect(fork_before_cuda_starts                         passes passes passes silent)
  expect(forks_while_threads_race                        fails  passes any    call-after-fork/error/refused
    ALSO handle-race)
endif()

set(program others)
expect(fft_plan_destroyed_at_exit                        fails  passes fails  call-at-exit/warning/repaired
  BUILDS static plugin)
if(CUWARDEN_GPU)
  expect(solver_used_at_exit                             fails  passes fails  call-at-exit/warning/repaired
    BUILDS static)
endif()

set(program driver)

# cases/contexts.cpp
expect(call_from_another_context                         fails  passes fails  wrong-context/error/repaired
  HOLDS contexts.cpp BUILDS static)
expect(loop_then_another_context                         -      passes any    wrong-context/error/repaired)
expect(a_handle_for_each_context                         passes passes passes silent)
expect(call_with_no_context_current                      passes passes passes silent)
expect(handle_outlives_its_context                       fails  passes fails  use-after-reset/error/repaired)
expect(call_from_another_device                          fails  passes fails  wrong-context/error/repaired SIMULATED)
expect(call_with_operands_on_another_device              fails  passes fails  wrong-context/error/repaired SIMULATED)
expect(a_handle_for_each_device                          passes passes passes silent SIMULATED)

# cases/driver_api.cpp
expect(workspace_ordered_by_driver_events                passes passes passes silent)
expect(workspace_ordered_by_a_value                      passes passes passes silent)
expect(earlier_choice_waits_for_a_value                  passes passes passes silent)
expect(earlier_choice_blocked_by_a_built_graph           passes passes passes silent)
expect(capture_begun_far_down_a_stack                    fails  passes fails  capture-conflict/error/repaired
  HOLDS "run_case.*began the capture")
expect(driver_stream_used_after_destroy                  fails  passes any    destroyed-stream/error)

# cases/hidden_order.cpp
expect(workspace_ordered_by_a_captured_wait              passes passes passes silent BUILDS static)
expect(workspace_ordered_by_a_captured_recording         passes passes passes silent BUILDS static)
expect(workspace_ordered_by_a_wait_node                  passes passes passes silent)
expect(workspace_ordered_by_a_record_node                passes passes passes silent)
expect(workspace_ordered_by_a_node_of_the_waiting_type   passes passes passes silent)
expect(workspace_not_ordered_by_a_node_of_the_empty_type fails  passes fails  workspace-race/error/repaired)
expect(workspace_ordered_by_a_value_that_a_graph_waits_for passes passes passes silent)
expect(workspace_not_ordered_by_a_graph_of_kernels       fails  passes fails  workspace-race/error/repaired)
expect(workspace_ordered_by_an_event_of_the_whole_context passes passes passes silent)
expect(workspace_ordered_by_an_event_that_a_launch_records passes passes passes silent BUILDS static)
expect(workspace_not_ordered_by_a_launch_with_other_attributes fails passes fails workspace-race/error/repaired)
expect(workspace_ordered_by_launches_of_one_graph        passes passes passes silent BUILDS static)
expect(workspace_ordered_by_a_value_that_an_earlier_graph_waits_for passes passes passes silent)
expect(workspace_ordered_by_a_host_function_on_the_legacy_stream passes passes passes silent)
expect(workspace_ordered_by_a_host_function_on_a_third_stream passes passes passes silent)
expect(workspace_ordered_by_the_host_with_an_event_of_the_whole_context passes passes passes silent)

# cases/modules.cpp
expect(suspect_of_an_unloaded_module                     passes passes passes device-fault/error/none
  HOLDS "kernels::wild_write")
expect(loop_of_launches_then_an_unload_and_a_fault       passes passes passes device-fault/error/none
  HOLDS "kernels::fill" BUILDS static)

if(UNIX)
  set(program loading)
  expect(cublas_found_by_dlsym                           passes passes passes silent)
  expect(fault_through_dlsym                             fails  passes fails  pointer-mode-mismatch/error/repaired
    HOLDS loading.cpp)
  expect(plugin_unloaded_and_loaded_again                passes passes passes silent
    STDOUT "^released.unloaded.released.unloaded.$" ${no_leak_check})
  expect(two_major_versions                              passes passes passes silent SIMULATED)
  expect(no_real_library                                 fails  passes passes silent STDERR "^[^\n]*cuwarden[^\n]*\n$")

  # A real library may take the loader's lock itself on a thread's first call.
  set(program loader_lock)
  expect(plugin_constructor_joins_a_thread_that_computes passes passes passes silent SIMULATED)

  set(program bystander)
  set(unchanged STDOUT "^first second.$" STDERR "^$")
  expect(bystander                                       passes passes -      silent ${unchanged})
  expect(bystander_with_a_neighbour                      passes passes -      silent ${unchanged}
    PRELOAD "SHIM:$<TARGET_FILE:neighbour>")
  expect(bystander_with_a_neighbour_first                passes passes -      silent ${unchanged}
    CASE bystander_with_a_neighbour PRELOAD "$<TARGET_FILE:neighbour>:SHIM")
  if(NOT CMAKE_CROSSCOMPILING)
    expect(shell                                         5      5      -      silent STDOUT "^a.b.$" STDERR "^$"
      COMMAND sh -c "(echo b && echo a) | sort && exit 5")
  endif()

  set(program bystander_asan)
  expect(bystander_under_asan                            passes passes -      silent ${unchanged}
    ${no_leak_check})
endif()

if(TARGET cudarc_client)
  set(program cudarc_client)
  set(simulator ENV "LD_LIBRARY_PATH=${SIM_LIBRARY_DIR}")
  expect(cudarc_shares_a_handle                          passes passes passes silent ${simulator})
  expect(cudarc_pointer_mode_set_by_another_thread       fails  passes fails  pointer-mode-mismatch/error/repaired
    HOLDS client.rs ${simulator})
  expect(cudarc_stream_dropped_under_its_handle          fails  passes any    destroyed-stream/error/repaired
    HOLDS "client.rs.*cuStreamDestroy" ${simulator})
endif()

# stress/
set(program generated)
expect(generated_correct_programs                        passes passes passes silent
  COMMAND $<TARGET_FILE:generated> programs=60 SIMULATED)
expect(generated_racy_programs                           fails  passes -      handle-race/error/repaired
  ALSO workspace-race per-thread-stream-alias COMMAND $<TARGET_FILE:generated> programs=40 racy=1 SIMULATED)

if(UNIX)
  set(program soak)
  expect(soak                                            -      passes -      handle-race/error/repaired
    ALSO workspace-race per-thread-stream-alias capture-conflict
    COMMAND $<TARGET_FILE:soak> threads=16 calls=20000 visitors=200)
endif()

if(WIN32)
  set(program loading)
  set(fault pointer-mode-mismatch/error/repaired)
  expect(fault_through_get_proc_address                  fails  passes fails  ${fault} HOLDS loading.cpp)
  expect(first_library_freed_early                       fails  passes fails  ${fault})
  expect(debugger_sees_findings                          -      passes -      ${fault})
  expect(two_major_versions                              passes passes passes silent)
  expect(no_real_library                                 -      passes passes silent
    STDERR "^[^\n]*cublas64_11.dll[^\n]*Looked in[^\n]*\n[^\n]*cudart64_110.dll[^\n]*\n$")
  expect(library_releases_at_exit                        fails  passes fails  call-at-exit/warning/repaired
    HOLDS owner.cpp STDOUT released)
  expect(library_releases_when_freed                     passes passes passes silent
    STDOUT "^released.unloaded.released.unloaded.$")

  set(program generated_static)
  expect(generated_with_a_static_runtime                 passes passes passes silent
    COMMAND $<TARGET_FILE:generated_static> programs=60)

  set(program core)
  expect(mismatched_cublaslt                             passes passes passes mixed-versions/warning/none
    CASE one_product ENV "WINEPATH=${SIM_LIBRARY_DIR}/mismatched")
endif()
