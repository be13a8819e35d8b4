"""Given names that stand for one another. The settings can replace this list."""

from nicknames import name_triplets

# The library's names are English, and each comes with one nickname at a time. These are the other languages, the
# spellings that it lacks, and the nicknames that also stand for each other.
_GROUPS = """
albert bert bertie; alexander alex alec sasha; alfred alf alfie; ann anne anna annie; barbara barb babs; catherine
katherine kathryn kathleen cathy kathy kate katie kitty; charles charlie chuck chas; christine christina; edward ed
eddie ted ned; elizabeth liz lizzie beth betty betsy eliza libby; geoffrey jeffrey geoff jeff; isabel isabella bella
izzy; james jim jimmy jamie jas; john jack johnny jno; margaret maggie meg peggy marge madge; michael mike mick mickey;
richard dick rick rich richie; robert bob bobby rob robbie robt; stephen steven steve; thomas tom tommy thos; william
bill billy will willie liam wm;
jose pepe; josefa pepa; francisco paco pancho curro chico; francisca paca; jesus chuy chucho; ignacio nacho; guillermo
memo; eduardo lalo edu; enrique quique kike; manuel manolo manu; antonio tono toni; alberto beto; roberto beto; luis
lucho; rafael rafa; fernando nando; guadalupe lupe lupita; dolores lola; concepcion concha conchita; rosario charo;
mercedes merche; consuelo chelo; graciela chela; jose ze zeca; joao joca; sebastiao tiao;
giuseppe beppe peppe pino; giovanni gianni nanni; luigi gigi gino; salvatore toto turi; vincenzo enzo; domenico mimmo;
francesco franco checco; alessandro sandro; antonio tonino nino; giuseppina pina;
johannes johann hans hannes jan; josef sepp jupp; friedrich fritz; heinrich heinz heiner; wolfgang wolf; wilhelm willi;
nikolaus klaus; joachim achim jochen; margarete grete gretel; elisabeth liesel lisbeth else; ursula uschi ulla;
katharina kathi katrin; gabriele gabi; willem wim pim; cornelis kees cor; hendrik henk; gerardus gerard gert; jacobus
jaap koos; pieter piet; lars lasse; karl kalle; nils nisse; bo bosse;
jan janek; katarzyna kasia; malgorzata gosia; joanna asia; barbara basia; aleksandra ola; jakub kuba; wojciech wojtek;
tomasz tomek; jan honza; istvan pista; laszlo laci; erzsebet erzsi;
aleksandr alexander sasha shura; aleksandra alexandra sasha; dmitri dmitry dima; mikhail misha; vladimir volodya vova;
nikolai kolya; ivan vanya; yevgeny evgeny zhenya; maria masha; natalia natalya natasha; ekaterina katya; tatiana tanya;
александр саша шура; александра саша; алексей леша алеша; дмитрий дима; михаил миша; владимир володя вова; николай
коля; иван ваня; евгений женя; сергей сережа; мария маша; наталья наташа; екатерина катя; татьяна таня; елена лена;
анастасия настя; ольга оля; konstantinos kostas; ioannis giannis yannis; georgios giorgos; dimitrios dimitris;
muhammad mohammed mohamed mohammad muhammed mohd md; yusuf youssef yousef; husain hussein hussain; aisha ayesha
"""


class Nicknames(tuple[tuple[str, ...], ...]):
    """Groups of names. They are the key of a cache, and hashing thousands of them would slow each lookup."""

    def __hash__(self) -> int:
        return hash(self[:3])


BUILT_IN = Nicknames(
    [
        *(tuple(group.split()) for group in _GROUPS.split(";")),
        *((name, nickname) for name, _, nickname in name_triplets()),
    ]
)
