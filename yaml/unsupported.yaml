# Why pirtool lacks some of the ops in paddle_ops.yaml. Each reason lists names or patterns, for both IRs.
# The first match counts, and an op that matches nothing has not been written yet.

communication between devices or processes:
  all_gather all_reduce all_to_all allreduce alltoall barrier broadcast c_* checkpoint_notify comm_init_all dist_concat
  distributed_fused_lamb* dgc* global_gather global_scatter mp_allreduce_sum p_recv* p_send* partial_allgather
  partial_recv partial_send recv recv_save recv_v2 reduce reduce_scatter send send_v2 sync_calc_stream sync_comm_stream

parameter servers:
  distributed_lookup_table distributed_push_sparse fake_init fetch_barrier *listen_and_serv lookup_sparse_table
  merge_ids prefetch pull_* push_dense ref_by_trainer_id send_and_recv send_barrier split_byref split_ids

files and queues:
  create_double_buffer_reader create_py_reader decode_jpeg dequeue enqueue load load_combine queue_generator read
  read_file save save_combine

Python callbacks and embedded programs:
  ap_* fusion_group py_func run_program

strings:
  faster_tokenizer

sparse tensors and selected rows:
  "*_sp *_sp_ *_sr *_sr_ sparse_* split_selected_rows"

other hardware than the CPU:
  "*_xpu *_float_status cudnn_lstm fp8_* flash_attn* flashmask_* *multihead_attention* llm_int8_linear moe* weight_*"

the GPU, whose CPU kernel only raises an error:
  assign_pos batch_fc bilateral_slice correlation fused_seqpool_cvm number_count rank_attention

making the targets of a detector's training:
  bipartite_match generate_mask_labels generate_proposal_labels retinanet_target_assign
  rpn_target_assign target_assign

oneDNN's own integer and layout formats:
  dequantize multi_gru onednn_to_paddle_layout quantize requantize

the layout of memory, or the executor's own work:
  check_memory_continue copy_cross_scope delete_var data fetch_v2 get_places shadow_*
  share_buffer *_check_model_nan_inf

the primitives of Paddle 2's experimental autodiff:
  "*_p"
