# limma's test of the design's last column, for r_peers.py. Arguments: a folder, and "counts", "voom", "log" or "sva".
suppressMessages(library(limma))
arguments <- commandArgs(TRUE)
inside <- function(name) file.path(arguments[1], name)
design <- as.matrix(read.csv(inside("design.csv")))
values <- matrix(readBin(inside("values.bin"), "double", file.size(inside("values.bin")) / 8), ncol = nrow(design))
tested <- ncol(design)
if (arguments[2] != "log") loadNamespace(if (arguments[2] == "sva") "sva" else "edgeR")

started <- Sys.time()
if (arguments[2] == "counts") {
  values <- edgeR::cpm(edgeR::calcNormFactors(edgeR::DGEList(values)), log = TRUE)
}
if (arguments[2] == "voom") values <- voom(edgeR::calcNormFactors(edgeR::DGEList(values)), design)
if (arguments[2] == "sva") {
  set.seed(0)
  found <- sva::sva(values, design, design[, -tested, drop = FALSE])
  if (found$n.sv > 0) design <- cbind(design, found$sv)
}
fit <- eBayes(lmFit(values, design), trend = arguments[2] == "counts")
seconds <- as.numeric(Sys.time() - started, units = "secs")

p <- fit$p.value[, tested]
result <- data.frame(effect = fit$coefficients[, tested], t = fit$t[, tested], p, q = p.adjust(p, "BH"), seconds)
write.csv(result, inside("result.csv"), row.names = FALSE)
