// Prices an American put option on a Cox-Ross-Rubinstein tree, from the leaves back to the root.
//
// Each level needs the one after it, so each is a launch of its own. None has enough work to fill
// a card, and the time goes on launching.

// What the option pays if it is used at `node` of `level`. Each step moves the logarithm of the
// share's price up or down by `move`.
float payoff(int node, int level, float spot, float strike, float move)
{
    return fmax(strike - spot * exp((2 * node - level) * move), 0.0f);
}

kernel void leaves(global float *values, int size, float spot, float strike, float volatility,
                   float step_years)
{
    int node = get_global_id(0);
    if (node <= size)
        values[node] = payoff(node, size, spot, strike, volatility * sqrt(step_years));
}

kernel void step_back(global const float *restrict values, global float *restrict earlier, int level,
                      float spot, float strike, float volatility, float rate, float step_years)
{
    int node = get_global_id(0);
    if (node > level)
        return;
    float move = volatility * sqrt(step_years), growth = expm1(rate * step_years);
    float rise_chance = (growth - expm1(-move)) / (2.0f * sinh(move));
    float held = mix(values[node], values[node + 1], rise_chance) / (1.0f + growth);
    earlier[node] = fmax(held, payoff(node, level, spot, strike, move));
}
