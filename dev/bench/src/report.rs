//! Samples, one for each round, and their ratios.

use std::collections::HashMap;

use crate::workbench::Cost;

#[derive(Default)]
pub struct Samples {
    micros: HashMap<String, Vec<f64>>,
    bytes: HashMap<String, Vec<f64>>,
}

impl Samples {
    pub fn add(&mut self, name: &str, cost: Cost) {
        self.micros.entry(name.into()).or_default().push(cost.micros);
        self.bytes.entry(name.into()).or_default().push(cost.bytes);
    }

    /// The throughput of `subject` over that of `baseline`, round by round.
    pub fn ratios(&self, subject: &str, baseline: &str) -> Vec<f64> {
        quotients(&self.micros[baseline], &self.micros[subject])
    }

    pub fn comparison(&self, subject: &str, baseline: &str) -> String {
        let [ours, theirs] = [subject, baseline].map(|name| quantile(&self.micros[name], 0.5));
        let label = format!("{subject} / {baseline}");
        format!(
            "  {label:<50} {}  {ours:5.2} / {theirs:5.2} µs",
            spread(&self.ratios(subject, baseline))
        )
    }

    pub fn median_bytes(&self, name: &str) -> f64 {
        quantile(&self.bytes[name], 0.5)
    }
}

pub fn quotients(dividends: &[f64], divisors: &[f64]) -> Vec<f64> {
    dividends.iter().zip(divisors).map(|(dividend, divisor)| dividend / divisor).collect()
}

/// The median, and the range of the middle half.
pub fn spread(values: &[f64]) -> String {
    let [low, median, high] = [0.25, 0.5, 0.75].map(|share| quantile(values, share));
    format!("{median:5.2} ({low:.2} to {high:.2})")
}

pub fn quantile(values: &[f64], share: f64) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[((sorted.len() - 1) as f64 * share).round() as usize]
}
