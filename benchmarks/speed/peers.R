# Rscript peers.R PACKAGE FOLDER BUDGET: time one R peer, and print its answer as JSON.

arguments <- commandArgs(trailingOnly = TRUE)
peer <- arguments[1]
budget <- as.numeric(arguments[3])
suppressMessages(library(peer, character.only = TRUE))
read <- function(name) read.csv(file.path(arguments[2], paste0(name, ".csv")))
processor <- function() sum(proc.time()[c("user.self", "sys.self")])

# As `timed` in measuring.py. A call that takes minutes gains nothing from a warm-up.
timed <- function(call, warm = TRUE) {
  if (warm) call()
  calls <- 0
  start <- processor()
  while (calls == 0 || processor() - start < budget) {
    result <- call()
    calls <- calls + 1
  }
  c(list(seconds = (processor() - start) / calls), result)
}

wisconsin <- function() {
  poll <- read("poll")
  covariates <- setdiff(names(poll), "vote")
  data.frame(lapply(poll[covariates], factor), y = as.numeric(poll$vote == 0))
}

rake <- function() {
  poll <- wisconsin()
  covariates <- setdiff(names(poll), "y")
  margins <- read("margins")
  totals <- lapply(covariates, function(name) margins$share[margins$variable == name][-1])
  totals <- nrow(poll) * c(1, unlist(totals))
  design <- svydesign(~1, weights = rep(1, nrow(poll)), data = poll)
  timed(function() {
    mean <- svymean(~y, calibrate(design, reformulate(covariates), totals, calfun = "raking"))
    list(share = unname(coef(mean)), se = c(SE(mean)))
  })
}

probit <- function(draws = 10000) {
  poll <- wisconsin()
  found <- timed(function() {
    list(betas = MCMCprobit(y ~ ., poll, burnin = 100, mcmc = draws, b0 = 0, B0 = 1 / 25))
  })
  betas <- as.matrix(found$betas)
  variances <- rowSums((betas %*% cov(model.matrix(y ~ ., poll))) * betas)
  list(seconds = found$seconds / draws, biserial = median(sqrt(variances / (1 + variances))))
}

# Both fit the distinct cells, which is several times faster than a row for each respondent.
multilevel <- function(fit, predict_cells, warm) {
  centred <- function(rows) transform(rows, sex = sex - 0.5, race = race - 0.5)
  poll <- centred(read("poll"))
  frame <- centred(read("frame"))
  cells <- aggregate(cbind(yes = 1 - vote, no = vote) ~ ., poll, sum)
  model <- cbind(yes, no) ~ sex * race + prev +
    (1 | age) + (1 | education) + (1 | age:education) + (1 | area)
  timed(function() {
    chances <- predict_cells(fit(model, cells), transform(frame, yes = 0, no = 1))
    shares <- rowsum(chances * frame$count, frame$area) / c(rowsum(frame$count, frame$area))
    list(means = unname(rowMeans(shares)), sds = unname(apply(shares, 1, sd)))
  }, warm)
}

set.seed(0)
found <- switch(peer,
  survey = rake(),
  MCMCpack = probit(),
  lme4 = multilevel(
    function(model, cells) glmer(model, cells, binomial),
    function(fit, frame) predict(fit, frame, type = "response", allow.new.levels = TRUE),
    warm = TRUE
  ),
  rstanarm = multilevel(
    function(model, cells) {
      stan_glmer(model, cells, binomial,
        prior = normal(0, 2.5), prior_intercept = normal(0, 2.5),
        chains = 4, iter = 2000, cores = 1, seed = 1, refresh = 0
      )
    },
    function(fit, frame) t(posterior_epred(fit, newdata = frame)),
    warm = FALSE
  )
)
found$name <- paste(peer, packageVersion(peer))
cat("\n", jsonlite::toJSON(found, auto_unbox = TRUE, digits = NA), "\n", sep = "")
