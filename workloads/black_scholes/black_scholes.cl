// Prices European options by the Black-Scholes formula.
//
// Each option costs a logarithm, a square root, three exponentials and several divisions, all of
// which need the one transcendental slot.

// The normal distribution function, to 7.5e-8 (Abramowitz and Stegun, formula 26.2.17).
float normal_below(float x)
{
    float t = 1.0f / (1.0f + 0.2316419f * fabs(x));
    float series = t * (0.319381530f + t * (-0.356563782f + t * (1.781477937f
                 + t * (-1.821255978f + t * 1.330274429f))));
    float tail = 0.398942280f * exp(-0.5f * x * x) * series;
    return x < 0.0f ? tail : 1.0f - tail;
}

kernel void black_scholes(global const float *restrict spots, global const float *restrict strikes,
                          global const float *restrict years, global float *restrict calls,
                          global float *restrict puts, uint size, float rate, float volatility)
{
    uint i = get_global_id(0);
    if (i >= size)
        return;
    float spot = spots[i], discounted = strikes[i] * exp(-rate * years[i]);
    float spread = volatility * sqrt(years[i]);
    float d1 = log(spot / discounted) / spread + 0.5f * spread;

    float call = spot * normal_below(d1) - discounted * normal_below(d1 - spread);
    calls[i] = call;
    puts[i] = call - spot + discounted;
}
