//! Simulation results as text, JSON, CSV and charts.
