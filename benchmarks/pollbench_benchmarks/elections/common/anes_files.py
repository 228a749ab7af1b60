"""The files of the ANES time series, as James Martherus packaged them."""

from pollbench import DataFile

_FOLDER = "jamesmartherus/anesr/21a6c66b1467c73d994700ae14ba72fb7d9c11cb/data"
_CREDIT = (
    "The surveys of 1968-2020: American National Election Studies (for research or statistical "
    "use only); packaged by James Martherus (MIT)"
)
_HASHES = {
    1968: "caaec96b5530e49ef14ff882188a3b4e7cdd0573976b803d016f7c5dc728b896",
    1972: "2e722ea64c2cef8f2aad2038fe8167d626149a3af98255219b65ce49372d3d60",
    1976: "db81024f8c7e9789feb5260c9f4c0ed6ce39ab53cfb96f37a48ec0d1d4fb818d",
    1980: "a107e7f861b8d5151942fe21e77f0ffaa7c0ebc8e9ffb11ae02f8a40713f487b",
    1984: "7fcebb82a9ca3eac8d0aea20cf20d2cde150ec357ab6ab35a464df6d9f0a8b97",
    1988: "7b5f8a36dcb6abd0214878b1116c8e92257b5ba6942ea26e6ec12d3b282ae9ae",
    1992: "c9da2efbe8765b09db14097c145ff3a6cf0e4506cdec972164ec83ef6f3a6490",
    1996: "582d0429b1d7a63012cb98fb9a5e9c5d845d9022f7a384d7fefb4119ef9bd52c",
    2000: "f9b9639b9471c6f6f327328dd1e6cbc5e04418a3310fc7198e491919028d8652",
    2004: "aab0b117818c867c509395d6a9813e8dba34d922181a18a199e78b030a0f2bc2",
    2008: "53548f12ebda12ad9ad0bb3d23090b75a4811c449cbb7766164698843a3898be",
    2012: "2d2d04fccc13a42a0ffd067f33f1ba457f735dfe19c50762a23699026cd76936",
    2016: "3cc8174280156b60029fe84c5c783e162ee6dbee4f44bcfc5ffa26002d0d0b4c",
    2020: "e511c8d6cbc2dedc2193499eb7d4f4bbb5b9531a39679e159611ac08eb0954b9",
}
FILES = {
    year: DataFile(f"{_FOLDER}/timeseries_{year}.rda", sha256, fetched_by="us-anes", credit=_CREDIT)
    for year, sha256 in _HASHES.items()
}
