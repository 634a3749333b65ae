// It is cheap, so that the job's rate is that of moving its rows.
kernel void score(global const float *amounts, global float *scores) {
  float amount = amounts[get_global_id(0)];
  scores[get_global_id(0)] = amount * amount + 1;
}
