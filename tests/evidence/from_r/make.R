# Writes the invented study in this folder, and what limma 3.54, edgeR 3.40 and survival make of it: Rscript make.R
library(edgeR)
library(survival)
set.seed(1)
samples <- data.frame(
  group = rep(c("a", "b"), 8), three = rep(c("x", "y", "z", "z"), 4), donor = paste0("d", rep(1:8, each = 2)),
  age = round(rnorm(16, 50, 10), 1), dose = round(runif(16), 2), row.names = paste0("s", 1:16),
  time = c(3, 5, 5, 5, 8, 9, 9, 12, 14, 14, 17, 20, 21, 25, 30, 30), event = c(1, 1, 1, 0, 1, 1, 1, 0, 1, 1, 0, 1, 1, 0, 1, 0)
)
means <- outer(exp(rnorm(200, 5, 1.5)), runif(16, 0.5, 2)) * exp(matrix(rnorm(1600, 0, 0.3), 200)[, rep(1:8, each = 2)])
means[1:30, samples$group == "b"] <- 4 * means[1:30, samples$group == "b"]
counts <- matrix(rnbinom(3200, mu = means, size = 20), 200, dimnames = list(paste0("g", 1:200), rownames(samples)))
library <- calcNormFactors(DGEList(counts))
logs <- cpm(library, log = TRUE)
gappy <- logs
gappy[cbind(1:60, rep(1:12, 5))] <- NA

tested <- function(values, formula, trend = TRUE, contrast = NULL) {
  fit <- lmFit(values, model.matrix(formula, samples))
  fit <- eBayes(if (is.null(contrast)) fit else contrasts.fit(fit, contrast), trend = trend)
  last <- ncol(fit$t)
  data.frame(effect = fit$coefficients[, last], t = fit$t[, last], p = fit$p.value[, last])
}
alone <- coef(coxph(Surv(time, event) ~ age, samples))
score <- apply(logs, 1, function(gene) coxph(Surv(time, event) ~ age + gene, samples, init = c(alone, 0), iter.max = 0)$score)
expected <- data.frame(
  plain = tested(logs, ~group), adjusted = tested(logs, ~ age + group), paired = tested(logs, ~ donor + group),
  number = tested(logs, ~dose), rest = tested(logs, ~ 0 + three, contrast = c(1, -1 / 3, -2 / 3)),
  gappy = tested(gappy, ~group, trend = FALSE), score
)
write.csv(counts, "counts.csv", quote = FALSE)
write.csv(cbind(samples, size = library$samples$lib.size * library$samples$norm.factors), "samples.csv", quote = FALSE)
write.csv(signif(expected, 5), "expected.csv", quote = FALSE)
