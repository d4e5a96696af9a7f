"""The keys of each classifier, prior and consistency step, and the parts that they describe."""
