"""What a column's name says of its content, in the languages that exports commonly come in."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache
from operator import itemgetter
from typing import Literal, TypeAlias

from workers.reading.detection.sample import Row, stem

Role: TypeAlias = Literal[
    "date", "time", "measure", "detail", "item", "transaction", "party", "place", "name", "id", ""
]

# A name takes the first role that any of its words has: "order date" is a date.
_WORDS: dict[Role, str] = {
    "date": """date datetime timestamp day week month year created datum tag fecha dia data jour
        дата 日期 日付""",
    "time": "time hour zeit uhrzeit heure hora ora tijd время 时间",
    "measure": """quantity qty count units amount price cost total subtotal sum value revenue
        sales discount tax vat profit weight rating score menge anzahl preis betrag summe umsatz
        quantite qte prix montant cantidad precio importe quantidade preco valor quantita prezzo
        aantal prijs ilosc mnozstvi adet cena antal pris
        количество цена сумма 数量 单价 价格 金额""",
    "detail": """type status category group class department aisle brand method mode channel size
        color colour gender sex age city country region state position pos seq sequence currency
        kategorie gruppe land categorie pays categoria pais категория 类别""",
    "item": """item product goods article sku stock stockcode barcode ean upc gtin plu material
        merchandise movie course artikel produkt ware produit producto articulo produto artigo
        prodotto prodotti articolo articoli towar zbozi vara vare urun товар товары продукт
        артикул номенклатура 商品 产品 货品 物品 品名""",
    "transaction": """transaction trans txn tx trx tid invoice inv order basket receipt ticket bill
        cart session visit purchase sale document transaktion bon kassenbon beleg rechnung bestell
        bestellung auftrag warenkorb einkauf commande facture panier pedido factura fatura
        transaccion transacao compra venta venda cesta ordine fattura scontrino transazione
        transactie bestelling factuur zamowienie zamowienia paragon paragonu faktura faktury doklad
        kvitto ordre siparis fis заказ заказа чек чека транзакция
        订单 交易 单号 小票 发票 注文 伝票""",
    "party": """customer cust member user client buyer shopper account person patient visitor
        student household kunde kunden cliente usuario klant klient клиент покупатель
        客户 用户 会员 顧客""",
    "place": """store shop branch outlet till register terminal location filiale kasse markt magasin
        caisse tienda sucursal loja negozio winkel sklep магазин касса 门店""",
    "name": """name description desc descr title label bezeichnung beschreibung nom libelle
        designation nombre descripcion nome descricao descrizione naam omschrijving nazwa
        наименование название 名称""",
    "id": """id no nr num number key code ref reference index idx row nummer numero codigo cod
        numer номер код 编号 编码 序号 号 番号""",
    "": "s n e of de du la del do line unit unnamed list",
}
_ROLE_OF_WORD = {word: role for role, words in _WORDS.items() for word in words.split()}
_TOKEN = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\dA-Za-z_]+")
_LONGEST_NAME = 60
_SERIES_STEM = re.compile(r"(?i)(?:v|x|c|col|column|var|field|spalte|unnamed:)?[ _.]?0")

PLURAL = re.compile(
    r"items|itemset|produ[ck]t(?:s|e|os|en)|produ[it]+o?s|arti(?:cles|culos|coli|kelen)|skus|list"
    r"|basket$|cart$|purchases|товары",
    re.IGNORECASE,
)
TOTAL = re.compile(
    r"(?:grand |sub ?)?totals?(?: general| général)?|sum|summe|gesamt(?:summe|ergebnis)?|totale"
    r"|all|totaal|razem|итого|всего|合计|总计|合計",
    re.IGNORECASE,
)


@lru_cache(4096)
def _roles_in(token: str) -> frozenset[Role] | None:
    """The roles of the known words that a token is wholly made of, as `bestellnummer` is."""
    if not token:
        return frozenset()
    for cut in range(len(token), 0, -1):
        if token[:cut] in _ROLE_OF_WORD and (rest := _roles_in(token[cut:])) is not None:
            return rest | {_ROLE_OF_WORD[token[:cut]]}
    return None


@lru_cache(4096)
def _tokens(name: str) -> list[frozenset[Role] | None]:
    letters = unicodedata.normalize("NFKD", name[:_LONGEST_NAME])
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return [_roles_in(token.lower()) for token in _TOKEN.findall(plain)]


def role_of(name: str) -> Role:
    roles = {role for token in _tokens(name) for role in token or ()}
    return next((role for role in _WORDS if role in roles), "")


def is_known(name: str) -> bool:
    """Whether every word is one for columns, as in "Product ID" but not "dairy product"."""
    return None not in _tokens(name) and bool(role_of(name))


def numbered_columns(names: Row) -> list[int]:
    """The columns named like `Item 1`, `Item 2` and so on, in any order."""
    common, count = max(
        Counter(map(stem, names.values())).items(), key=itemgetter(1), default=("", 0)
    )
    if count < 2 or common.count("0") != 1:
        return []
    columns = [column for column, name in names.items() if stem(name) == common]
    numbers = sorted(int(re.sub(r"\D", "", names[column])[:9]) for column in columns)
    counts_up = numbers[0] <= 2 and numbers == list(range(numbers[0], numbers[0] + count))
    return (
        columns
        if counts_up and (_SERIES_STEM.fullmatch(common) or role_of(common) == "item")
        else []
    )
