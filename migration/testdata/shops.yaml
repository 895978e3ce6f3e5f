sources:
  shop: {file: shops.txt, copybook: shop.cpy, key: SHOP_ID, recfm: lines, codepage: ascii}
useCases:
  - {name: anyShop, root: shop, mappers: shops}
mappers:
  shops:
    columns: {id: shop.SHOP_ID, words: countWords(shop)}
