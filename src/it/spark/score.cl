kernel void score(global const float *amounts, global float *scores) {
  float amount = amounts[get_global_id(0)];
  scores[get_global_id(0)] = log(1 + exp(amount)) * sin(amount);
}
